// How a block of the general kernel starts and ends, whoever multiplies in between.
#pragma once

#include <span>

#include "device/copy/block_tile.cuh"
#include "device/epilogue.cuh"
#include "gemm/general/plan.hpp"
#include "gemm/general/tasks.cuh"
#include "gemm/split_k/sums.cuh"

namespace cliffless::cuda {

struct GeneralArguments {
  GemmProblem problem;  ///< transposed, as in the plan
  EpilogueArguments epilogue;
  plan::GeneralPlan plan;
  void* partial_sums;  ///< see gemm/split_k/launch.hpp
  Tasks tasks;
};

using GeneralKernel = void (*)(GeneralArguments);

/// For one warpgroup and more. Only 16-bit floats have any.
std::span<const GeneralKernel> warpgroup_kernels(Type type);

/// If not, a block can work out all its addresses before earlier kernels have ended.
__device__ inline bool follows_pointers(const GemmProblem& problem) {
  return problem.a.indirect || problem.b.indirect || problem.alpha.pointer != nullptr;
}

/// Writes each warp's sums (warp_sums.cuh) to their split of k, or through `buffer` to c.
template <class T, class Sums>
__device__ inline void finish(Sums sums, const GeneralArguments& args, const Task& task,
                              SharedAddress buffer) {
  const GemmProblem& problem = args.problem;
  if (args.plan.shape.k_splits > 1) {
    const auto to = partial_sums_of<T>(problem, args.partial_sums, task.matrix, task.k_split, true);
    auto fragment = sums.in(to.origin + task.row * to.row_stride + task.col * to.col_stride,
                            to.row_stride, task.rows, task.cols);
    return store_partial_sums(fragment);
  }
  const Start c = start_of_c<T>(problem, task.matrix, task.row, task.col);
  const CTileMover<T> c_tile{problem.has_wide_c, args.plan.c, buffer,
                             c.corner,           task.rows,   task.cols};
  if (!Epilogue<T>(args.epilogue).overwrites_c()) {
    c_tile.load(c.operand);
    ptx::wait_for_async_copies();
    __syncthreads();
  }
  auto fragment = sums.in(c_tile.in_shared().origin, args.plan.c.row_pitch, task.rows, task.cols);
  Epilogue<T>(args.epilogue).update_c(fragment, {task.row, task.col});
  __syncthreads();
  c_tile.store();
}

}  // namespace cliffless::cuda
