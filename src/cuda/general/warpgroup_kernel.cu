// The general kernel for halves on Hopper; plan/warpgroups.hpp describes its blocks.
#include <array>

#include "cuda/general/block.cuh"
#include "cuda/general/strip.cuh"
#include "cuda/general/warp_sums.cuh"
#include "cuda/ptx/bulk_copy.cuh"
#include "cuda/ptx/grid_overlap.cuh"
#include "cuda/ptx/warpgroup.cuh"

namespace cliffless::cuda {
namespace {

using plan::slab_side;
using plan::strip_bytes;

template <class T, bool a_follows_k, bool b_follows_k, class Sums>
__device__ __forceinline__ void start_step(Sums& sums, SharedAddress a, SharedAddress b) {
  constexpr int line_bytes = slab_side * sizeof(T);
  ptx::hand_over_sums();
#pragma unroll
  for (int depth = 0; depth < slab_side; depth += 16) {
    ptx::start_product<true, T, a_follows_k, b_follows_k>(
        sums, ptx::swizzled_lines(a) + depth * (a_follows_k ? sizeof(T) : line_bytes) / 16,
        ptx::swizzled_lines(b) + depth * (b_follows_k ? sizeof(T) : line_bytes) / 16);
  }
  ptx::end_group_of_products();
}

/// While the tensor cores multiply one step, the warps shift the next, and the later ones load.
template <class T, int warpgroups, bool a_follows_k, bool b_follows_k, class Sums>
__device__ __forceinline__ void walk_along_k(Sums& sums, StripMover& mover,
                                             const plan::GeneralPlan& plan, const Task& task,
                                             int warp, SharedAddress room) {
  const auto after = [&](SharedAddress stage) {
    constexpr int stage_bytes = warpgroups * plan::warpgroup_stage_bytes;
    return stage + stage_bytes == room + plan.ring_bytes ? room : stage + stage_bytes;
  };
  const auto depth_of = [&](int step) {
    return step + 1 == plan.steps ? plan.last_depth : slab_side;
  };
  const int first = task.slice * plan.slice_steps;
  const int end = min(first + plan.slice_steps, plan.steps);
  int loaded = first;
  SharedAddress to_load = room;
  SharedAddress to_use = room;
  // The first round only loads.
#pragma unroll 1
  for (int step = first - 1; step < end; ++step) {
    if (step >= first) {
      ptx::wait_for_copy_groups<plan::warpgroup_max_stages - 1>(loaded - step - 1);
      mover.tidy(to_use, depth_of(step));
      if ((plan.shape.variant & 2) == 0) ptx::fence_for_bulk_copies();
      ptx::wait_for_products<0>(sums);
      __syncthreads();
      start_step<T, a_follows_k, b_follows_k>(sums, to_use + (warp & ~3) * (strip_bytes / 2),
                                              to_use + warpgroups * 2 * strip_bytes);
      to_use = after(to_use);
    }
#pragma unroll 1
    for (; loaded < min(max(step, first) + plan.shape.stages, end); ++loaded) {
      mover.load_next(to_load, depth_of(loaded));
      ptx::end_copy_group();
      to_load = after(to_load);
    }
  }
  ptx::wait_for_products<0>(sums);
}

template <class T, int warpgroups, int resident_blocks>
__global__ void __launch_bounds__(warpgroups* ptx::warpgroup_threads, resident_blocks)
    warpgroup_gemm(const __grid_constant__ GeneralArguments args) {
  if constexpr (ptx::has_warpgroup_products) {
    extern __shared__ __align__(128) char shared[];
    const SharedAddress room =
        round_up(shared_address(shared), SharedAddress{plan::slab_alignment});
    const GemmProblem& problem = args.problem;
    const plan::GeneralPlan& plan = args.plan;
    const Task task = task_of_block(args);
    __shared__ Task set_aside;  // there are no registers to keep it in
    if (threadIdx.x == 0) set_aside = task;
    // The shuffle tells the compiler that a warp's lanes agree.
    const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / plan::warp_size), 0);
    constexpr int side = warpgroups * slab_side;
    ptx::WarpgroupSums<side> sums = {};

    ptx::wait_for_earlier_kernels();
    if (problem.alpha.read<float>() != 0) {
      constexpr int strips = 2 * warpgroups;  // of each operand
      const bool moves_a = warp < strips;
      const std::int64_t k = std::int64_t{task.slice} * plan.slice_steps * slab_side;
      const Start start = start_of<T>(moves_a ? problem.a : problem.b, problem.batch, task.matrix,
                                      moves_a ? task.row : k, moves_a ? k : task.col);
      StripMover mover(moves_a ? plan.a : plan.b, start, moves_a ? task.rows : task.cols,
                       moves_a ? warp : warp - strips, warp * strip_bytes,
                       2 * strips * strip_bytes + warp * plan::overhang_bytes, plan.shape.variant);
      if (plan.a.lines_follow_k) {
        if (plan.b.lines_follow_k) {
          walk_along_k<T, warpgroups, true, true>(sums, mover, plan, task, warp, room);
        } else {
          walk_along_k<T, warpgroups, true, false>(sums, mover, plan, task, warp, room);
        }
      } else if (plan.b.lines_follow_k) {
        walk_along_k<T, warpgroups, false, true>(sums, mover, plan, task, warp, room);
      } else {
        walk_along_k<T, warpgroups, false, false>(sums, mover, plan, task, warp, room);
      }
    }
    __syncthreads();
    const auto sum_at = [&](int i, int j) { return sums[j / 2 * 4 + 2 * i + j % 2]; };
    finish<T>(warp_sums<16, side>({16 * warp, 16}, {0, side}, sum_at), args, Task{set_aside}, room);
  }
}

template <class T>
std::span<const GeneralKernel> kernels_for() {
  using plan::resident_warpgroup_blocks;
  static const std::array kernels = {warpgroup_gemm<T, 1, resident_warpgroup_blocks[0]>,
                                     warpgroup_gemm<T, 2, resident_warpgroup_blocks[1]>,
                                     warpgroup_gemm<T, 3, resident_warpgroup_blocks[2]>};
  return kernels;
}

}  // namespace

std::span<const GeneralKernel> warpgroup_kernels(Type type) {
  if (size_of(type) != 2) return {};
  return type == Type::f16 ? kernels_for<__half>() : kernels_for<__nv_bfloat16>();
}

}  // namespace cliffless::cuda
