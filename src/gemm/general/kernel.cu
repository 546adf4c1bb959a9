// The general kernel; gemm/general/plan.hpp describes its blocks.
#include <algorithm>
#include <array>
#include <utility>

#include "core/cuda/launch.hpp"
#include "device/epilogue.cuh"
#include "device/mma/tile.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "device/ptx/hopper.cuh"
#include "gemm/general/block.cuh"
#include "gemm/general/launch.hpp"
#include "gemm/general/panel.cuh"
#include "gemm/general/warp_tile.cuh"
#include "gemm/split_k/launch.hpp"
#include "gemm/warpgroup/plan.hpp"

namespace cliffless::cuda {
namespace {

/// The main loop. All stages but the one that is being multiplied are loading.
template <class T, class Tile>
__device__ void walk_along_k(Tile& tile, const GeneralArguments& args, const Task& task, int warp,
                             SharedAddress buffer) {
  const GemmProblem& problem = args.problem;
  const plan::GeneralPlan& plan = args.plan;
  const std::int64_t first = std::int64_t{task.k_split} * plan.split_steps * plan.shape.depth;
  PanelMover<T> a(plan.a, start_of<T>(problem.a, problem.batch, task.matrix, task.row, first),
                  task.rows);
  PanelMover<T> b(plan.b, start_of<T>(problem.b, problem.batch, task.matrix, first, task.col),
                  task.cols);
  const SharedAddress a_start =
      pinned(tile.start_in_a(plan.a, [&](int line) { return a.misalignment_of(line); }));
  const SharedAddress b_start = pinned(
      tile.start_in_b(plan.b, [&](int line) { return b.misalignment_of(line); }) + plan.a.bytes);
  const auto after = [&](SharedAddress stage) {
    return stage + plan.stage_bytes == buffer + plan.ring_bytes ? buffer : stage + plan.stage_bytes;
  };
  const auto depth_of = [&](int step) {
    return step + 1 == plan.steps ? plan.last_depth : plan.shape.depth;
  };

  int step = task.k_split * plan.split_steps;
  const int end = min(step + plan.split_steps, plan.steps);
  int loaded = step;
  SharedAddress to_load = buffer;
  SharedAddress to_use = buffer;
  // The first round only loads.
#pragma unroll 1
  for (bool has_begun = false; step < end; has_begun = true) {
    if (has_begun) {
      ptx::wait_for_copy_groups<plan::general_max_stages - 1>(loaded - step - 1);
      __syncthreads();
    }
#pragma unroll 1
    for (; loaded < min(step + plan.shape.stages, end); ++loaded) {
      const int depth = depth_of(loaded);
      a.load_next(to_load, depth);
      b.load_next(to_load + plan.a.bytes, depth);
      if (depth % plan::mma_shape_of(sizeof(T)).depth != 0) {
        a.pad(to_load, depth);
        b.pad(to_load + plan.a.bytes, depth);
      }
      ptx::end_copy_group();
      to_load = after(to_load);
    }
    if (!has_begun) continue;
    if (mma_for<T> == Mma::packed_16 &&
        (plan.a.misalignment_mask | plan.b.misalignment_mask) != 0) {
      if (plan.a.misalignment_mask != 0) a.realign(to_use, depth_of(step), warp);
      if (plan.b.misalignment_mask != 0) b.realign(to_use + plan.a.bytes, depth_of(step), warp);
      __syncthreads();
    }
    tile.accumulate({to_use + a_start, plan.a.side_pitch, plan.a.depth_pitch, problem.a.conjugated},
                    {to_use + b_start, plan.b.side_pitch, plan.b.depth_pitch, problem.b.conjugated},
                    depth_of(step));
    to_use = after(to_use);
    ++step;
  }
  __syncthreads();
}

/// Older cards need more registers for the same work, so fewer warps fit.
constexpr int most_resident_warps = ptx::is_hopper ? 64 : 16;

template <class T, plan::Unit unit, int tile_rows, int tile_cols, int max_warps, int resident_warps>
__global__ void __launch_bounds__(max_warps* plan::warp_size,
                                  std::min(resident_warps, most_resident_warps) / max_warps)
    general_gemm(const __grid_constant__ GeneralArguments args) {
  if (!is_ever_planned<T>(unit)) return;
  extern __shared__ __align__(128) char shared[];
  constexpr plan::MmaShape mma_shape = plan::mma_shape_of(sizeof(T));
  const plan::GeneralPlan& plan = args.plan;
  const Task task = args.tasks.at(blockIdx.x);
  // The shuffle tells the compiler that a warp's lanes agree.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / plan::warp_size), 0);
  const auto [warp_row, warp_col] = plan.col_warps.divide(warp);
  WarpTile<T, plan::Tile{unit, tile_rows, tile_cols}> tile(
      extent_for<mma_shape.rows>(warp_row, plan.row_warps, task.rows),
      extent_for<mma_shape.cols>(warp_col, plan.col_warps, task.cols));
  const SharedAddress buffer = shared_address(shared);

  ptx::wait_for_earlier_kernels();
  if (!Epilogue<T>(args.epilogue).skips_product()) walk_along_k<T>(tile, args, task, warp, buffer);

  finish<T>(tile.sums(), args, args.tasks.at(rematerialized(blockIdx.x)), buffer);
}

template <class T, std::size_t... index>
std::span<const GeneralKernel> kernels_for(std::index_sequence<index...>) {
  constexpr auto shapes = plan::warp_shapes(type_of<T>);
  static const std::array kernels = {
      general_gemm<T, shapes[index].tile.unit, shapes[index].tile.rows, shapes[index].tile.cols,
                   shapes[index].max_warps, shapes[index].resident_warps>...};
  return kernels;
}

/// One for each of plan::warp_shapes.
std::span<const GeneralKernel> kernels_for(Type type) {
  return with_element_type(type, []<class T>(T) {
    return kernels_for<T>(std::make_index_sequence<plan::warp_shapes(type_of<T>).size()>());
  });
}

GeneralArguments arguments_for(const GemmProblem& given, const plan::GeneralPlan& plan,
                               void* scratch) {
  const GemmProblem problem = transposed(given);
  return {.problem = problem,
          .epilogue = problem,
          .plan = plan,
          .partial_sums = scratch,
          .tasks = Tasks(problem, plan.shape.rows, plan.shape.cols, plan.shape.k_splits)};
}

}  // namespace

void launch_general(const GemmProblem& problem, const plan::GeneralPlan& plan, void* scratch,
                    const Device& device, cudaStream_t stream) {
  const plan::GeneralShape& shape = plan.shape;
  const int k_splits = shape.k_splits;
  const std::int64_t block_tiles = block_tiles_of(plan, problem);
  const bool takes_turns = plan::takes_turns(shape) && block_tiles <= plan::max_blocks;
  launch(
      shape.warpgroups > 0 ? warpgroup_kernels(problem.type)[shape.warpgroups - 1]
                           : kernels_for(problem.type)[shape.warp_shape],
      {takes_turns ? std::min<std::int64_t>(block_tiles, device.card.multiprocessors) : block_tiles,
       plan.threads, plan.shared_bytes, device.overlaps_launches},
      stream, arguments_for(problem, plan, scratch));
  if (k_splits > 1) launch_split_k_reduction(problem, k_splits, scratch, device, stream);
}

std::vector<const void*> all_general_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    for (const auto kernels : {kernels_for(type), warpgroup_kernels(type)}) {
      for (const auto kernel : kernels) all.push_back(reinterpret_cast<const void*>(kernel));
    }
  }
  return all;
}

}  // namespace cliffless::cuda
