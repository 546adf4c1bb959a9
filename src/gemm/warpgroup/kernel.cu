// The general kernel for 16-bit floats on Hopper; gemm/warpgroup/plan.hpp describes its blocks.
#include <array>

#include "device/epilogue.cuh"
#include "device/ptx/bulk_copy.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "device/ptx/warpgroup.cuh"
#include "gemm/general/block.cuh"
#include "gemm/general/warp_sums.cuh"
#include "gemm/warpgroup/strip.cuh"

namespace cliffless::cuda {
namespace {

using plan::slab_side;
using plan::strip_bytes;

/// One warp's main loop along k.
template <class T, int warpgroups>
class Walk {
 public:
  using Sums = ptx::WarpgroupSums<warpgroups * slab_side>;
  static constexpr int stage_bytes = warpgroups * plan::warpgroup_stage_bytes;

  __device__ Walk(const plan::GeneralPlan& plan, int warp, SharedAddress ring)
      : plan_(plan),
        warp_(warp),
        ring_(ring),
        mover_(moves_a() ? plan.a : plan.b, moves_a() ? warp : warp - strips) {}

  __device__ void turn_to(const GemmProblem& problem, const Task& task) {
    loaded_ = step_ = task.k_split * plan_.split_steps;
    end_ = min(step_ + plan_.split_steps, plan_.steps);
    to_load_ = ring_;
    const std::int64_t k = std::int64_t{step_} * slab_side;
    mover_.turn_to(start_of<T>(moves_a() ? problem.a : problem.b, problem.batch, task.matrix,
                               moves_a() ? task.row : k, moves_a() ? k : task.col),
                   moves_a() ? task.rows : task.cols);
  }

  /// Until this many stages are in use.
  __device__ void load_ahead(int stages) {
#pragma unroll 1
    for (; loaded_ < min(step_ + stages, end_); ++loaded_) {
      mover_.load_next(strip_in(to_load_), depth_of(loaded_));
      ptx::end_copy_group();
      to_load_ = after(to_load_);
    }
  }

  /// While the tensor cores multiply one step, the warps realign the next, and the later ones load.
  __device__ void accumulate(Sums& sums) {
#pragma unroll 1
    for (SharedAddress stage = ring_; step_ < end_; ++step_, stage = after(stage)) {
      ptx::wait_for_copy_groups<plan::warpgroup_max_stages - 1>(loaded_ - step_ - 1);
      mover_.realign(strip_in(stage), depth_of(step_));
      ptx::fence_for_bulk_copies();
      ptx::wait_for_products<0>(sums);
      __syncthreads();
      if (plan_.a.lines_follow_k) {
        plan_.b.lines_follow_k ? start<true, true>(sums, stage) : start<true, false>(sums, stage);
      } else {
        plan_.b.lines_follow_k ? start<false, true>(sums, stage) : start<false, false>(sums, stage);
      }
      load_ahead(plan_.shape.stages);
    }
    ptx::wait_for_products<0>(sums);
  }

 private:
  static constexpr int strips = 2 * warpgroups;  ///< of each operand

  __device__ bool moves_a() const { return warp_ < strips; }

  __device__ SharedAddress after(SharedAddress stage) const {
    return stage + stage_bytes == ring_ + plan_.ring_bytes ? ring_ : stage + stage_bytes;
  }

  __device__ int depth_of(int step) const {
    return step + 1 == plan_.steps ? plan_.last_depth : slab_side;
  }

  __device__ StripMover::Buffer strip_in(SharedAddress stage) const {
    return {stage + warp_ * strip_bytes,
            stage + 2 * strips * strip_bytes + warp_ * plan::lone_vector_bytes};
  }

  template <bool a_follows_k, bool b_follows_k>
  __device__ void start(Sums& sums, SharedAddress stage) const {
    constexpr int line_bytes = slab_side * sizeof(T);
    const unsigned own_slab = static_cast<unsigned>(warp_) / 4;
    const std::uint64_t a = ptx::swizzled_lines(stage + own_slab * 2 * strip_bytes);
    const std::uint64_t b = ptx::swizzled_lines(stage + strips * strip_bytes);
#pragma unroll
    for (int depth = 0; depth < slab_side; depth += 16) {
      if (depth > 0 && depth >= depth_of(step_)) break;
      ptx::hand_over_sums();
      ptx::start_product<true, T, a_follows_k, b_follows_k>(
          sums, a + depth * (a_follows_k ? sizeof(T) : line_bytes) / 16,
          b + depth * (b_follows_k ? sizeof(T) : line_bytes) / 16);
      ptx::end_group_of_products();
    }
  }

  const plan::GeneralPlan& plan_;
  int warp_;
  SharedAddress ring_;
  StripMover mover_;
  int step_ = 0, loaded_ = 0, end_ = 0;
  SharedAddress to_load_ = 0;
};

/// Where a block takes several block tiles (plan::takes_turns), the first steps of one load while
/// the one before it is written.
template <class T, int warpgroups, int resident_blocks>
__global__ void __launch_bounds__(warpgroups* ptx::warpgroup_threads, resident_blocks)
    warpgroup_gemm(const __grid_constant__ GeneralArguments args) {
  if constexpr (ptx::has_warpgroup_products) {
    extern __shared__ __align__(128) char shared[];
    __shared__ Task tasks[2];  // there are no registers to keep them in
    const SharedAddress ring =
        round_up(shared_address(shared), SharedAddress{plan::slab_alignment});
    const GemmProblem& problem = args.problem;
    // The shuffle tells the compiler that a warp's lanes agree.
    const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / plan::warp_size), 0);
    Walk<T, warpgroups> walk(args.plan, warp, ring);
    typename Walk<T, warpgroups>::Sums sums = {};

    if (follows_pointers(problem)) ptx::wait_for_earlier_kernels();
#pragma unroll 1
    for (unsigned turn = 0, block_tile = blockIdx.x;; ++turn, block_tile += gridDim.x) {
      if (block_tile < args.tasks.count()) {
        const Task task = args.tasks.at(block_tile);
        if (threadIdx.x == 0) tasks[turn % 2] = task;
        if (!Epilogue<T>(args.epilogue).skips_product()) walk.turn_to(problem, task);
        ptx::wait_for_earlier_kernels();
        walk.load_ahead(turn == 0 ? args.plan.shape.stages : plan::early_stages);
      }
      if (turn > 0) {
        constexpr int side = warpgroups * slab_side;
        const auto sum_at = [&](int i, int j) { return sums[j / 2 * 4 + 2 * i + j % 2]; };
        finish<T>(WarpSums<T, 16, side>({16 * warp, 16}, {0, side}, sum_at), args,
                  Task{tasks[(turn - 1) % 2]}, ring + args.plan.c_at);
      }
      if (block_tile >= args.tasks.count()) return;
#pragma unroll
      for (float& sum : sums) sum = 0;
      walk.accumulate(sums);
      __syncthreads();
    }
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
  if (!is_16_bit(type)) return {};
  return type == Type::f16 ? kernels_for<__half>() : kernels_for<__nv_bfloat16>();
}

}  // namespace cliffless::cuda
