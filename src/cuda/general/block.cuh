// How a block of the general kernel starts and ends, whoever multiplies in between.
#pragma once

#include <span>

#include "cuda/slices/sums.cuh"
#include "cuda/tiles/box.cuh"
#include "plan/general.hpp"

namespace cliffless::cuda {

/// A digit of a box's number.
class Radix {
 public:
  explicit Radix(std::int64_t count)
      : count_(static_cast<unsigned>(count)), reciprocal_(UINT64_MAX / count) {}

  /// Takes it off the number's end.
  __device__ unsigned take(unsigned& number) const {
    const unsigned all = number;
    // The reciprocal is rounded down, for which the 1 makes up.
    number = static_cast<unsigned>(__umul64hi(all + 1, reciprocal_));
    return all - number * count_;
  }

 private:
  unsigned count_;
  std::uint64_t reciprocal_;
};

struct GeneralArguments {
  GemmProblem problem;  ///< transposed, as in the plan
  plan::GeneralPlan plan;
  void* partial_sums;  ///< see slices/launch.hpp

  // Boxes that share panels run together. They cross c's shorter side first, so that the larger
  // operand comes from memory once.
  unsigned boxes;
  bool is_wide;
  Radix across, along, slices;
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

__device__ inline Task task_for(const GeneralArguments& args, unsigned box) {
  const plan::GeneralPlan& plan = args.plan;
  const unsigned across = args.across.take(box);
  const unsigned along = args.along.take(box);
  const auto slice = static_cast<int>(args.slices.take(box));
  const std::int64_t row = std::int64_t{args.is_wide ? across : along} * plan.shape.rows;
  const std::int64_t col = std::int64_t{args.is_wide ? along : across} * plan.shape.cols;
  return {box,
          slice,
          row,
          col,
          share_of(args.problem.m - row, plan.shape.rows),
          share_of(args.problem.n - col, plan.shape.cols)};
}

/// If not, a block can work out all its addresses before earlier kernels have ended.
__device__ inline bool follows_pointers(const GemmProblem& problem) {
  return problem.a.indirect || problem.b.indirect || problem.alpha.pointer != nullptr;
}

/// Writes each warp's sums (warp_sums.cuh) to their slice, or through `room` to c.
template <class T, class Sums>
__device__ inline void finish(Sums sums, const GeneralArguments& args, const Task& task,
                              SharedAddress room) {
  using Scalar = Accumulator<T>;
  const GemmProblem& problem = args.problem;
  sums.clip(task.rows, task.cols);
  if (args.plan.shape.slices > 1) {
    const auto to = partial_sums_of<T>(problem, args.partial_sums, task.matrix, task.slice, true);
    sums.template write<Scalar>(to.origin + task.row * to.row_stride + task.col * to.col_stride,
                                to.row_stride);
    return;
  }
  const auto alpha = problem.alpha.read<Scalar>();
  const auto beta = problem.beta.read<Scalar>();
  const Start c = start_of<T>(problem.c, problem.batch, task.matrix, task.row, task.col);
  const BoxMover<T> c_box(args.plan.c, room, c.corner, task.rows, task.cols);
  if (alpha != 1) sums.scale(alpha);
  if (beta != 0) {
    c_box.load(c.operand);
    ptx::wait_for_async_copies();
    __syncthreads();
    sums.add(beta, c_box.in_shared().origin, args.plan.c.row_pitch);
  }
  sums.template write<T>(c_box.in_shared().origin, args.plan.c.row_pitch);
  __syncthreads();
  c_box.store();
}

}  // namespace cliffless::cuda
