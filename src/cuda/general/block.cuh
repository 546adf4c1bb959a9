// How a block of the general kernel starts and ends, whoever multiplies in between.
#pragma once

#include <span>

#include "cuda/slices/sums.cuh"
#include "cuda/tiles/box.cuh"
#include "plan/general.hpp"

namespace cliffless::cuda {

struct GeneralArguments {
  GemmProblem problem;  ///< transposed, as in the plan
  plan::GeneralPlan plan;
  void* partial_sums;  ///< see slices/launch.hpp
};

using GeneralKernel = void (*)(GeneralArguments);

/// For one warpgroup and more. Only halves have any.
std::span<const GeneralKernel> warpgroup_kernels(Type type);

/// What one block computes.
struct Task {
  unsigned matrix;
  int slice;
  std::int64_t row, col;
  int rows, cols;
};

/// Blocks that share panels run together. They cross c's shorter side first, so that the larger
/// operand comes from memory once.
__device__ inline Task task_of_block(const GeneralArguments& args) {
  const plan::GeneralPlan& plan = args.plan;
  unsigned rest = blockIdx.x;
  const auto take = [&rest](std::int64_t count) -> unsigned {
    if (count == 1) return 0;
    const unsigned all = rest;
    rest /= static_cast<unsigned>(count);
    return all - rest * static_cast<unsigned>(count);
  };
  const bool is_wide = args.problem.n > args.problem.m;
  const unsigned across = take(is_wide ? plan.row_blocks : plan.col_blocks);
  const unsigned along = take(is_wide ? plan.col_blocks : plan.row_blocks);
  const std::int64_t row = std::int64_t{is_wide ? across : along} * plan.shape.rows;
  const std::int64_t col = std::int64_t{is_wide ? along : across} * plan.shape.cols;
  const auto slice = static_cast<int>(take(plan.shape.slices));
  return {rest,
          slice,
          row,
          col,
          share_of(args.problem.m - row, plan.shape.rows),
          share_of(args.problem.n - col, plan.shape.cols)};
}

/// Writes each warp's sums (warp_sums.cuh) to their slice, or through `room` to c.
template <class T, class Sums>
__device__ inline void finish(const Sums& sums, const GeneralArguments& args, const Task& task,
                              SharedAddress room) {
  using Scalar = Accumulator<T>;
  const GemmProblem& problem = args.problem;
  if (args.plan.shape.slices > 1) {
    const auto to = partial_sums_of<T>(problem, args.partial_sums, task.matrix, task.slice, true);
    sums.template write<Scalar>(to.origin + task.row * to.row_stride + task.col * to.col_stride,
                                to.row_stride, task.rows, task.cols, Scalar{1}, Scalar{0});
    return;
  }
  const auto beta = problem.beta.read<Scalar>();
  const Start c = start_of<T>(problem.c, problem.batch, task.matrix, task.row, task.col);
  const BoxMover<T> c_box(args.plan.c, room, c.corner, task.rows, task.cols);
  if (beta != 0) {
    c_box.load(c.operand);
    ptx::wait_for_async_copies();
    __syncthreads();
  }
  sums.template write<T>(c_box.in_shared().origin, args.plan.c.row_pitch, task.rows, task.cols,
                         problem.alpha.read<Scalar>(), beta);
  __syncthreads();
  c_box.store();
}

}  // namespace cliffless::cuda
