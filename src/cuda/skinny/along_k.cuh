// The skinny kernel for a short n. A block keeps some rows of c in registers, and walks along k in
// boxes of a and b, loading the next while it multiplies these.
#pragma once

#include "cuda/ptx/grid_overlap.cuh"
#include "cuda/skinny/arguments.hpp"
#include "cuda/slices/sums.cuh"
#include "cuda/tiles/box.cuh"
#include "cuda/tiles/tile.cuh"

namespace cliffless::cuda {

/// Adds one layer's share of a step. Threads take turns along k, so that neighbours read different
/// banks; warps take a range each.
template <plan::Unit unit, class Tile>
__device__ inline void accumulate_layer(Tile& tile, const plan::SkinnyPlan& plan, int layer,
                                        SharedMatrix a, SharedMatrix b, int rows, int depth) {
  const int first = unit == plan::Unit::fma ? layer : layer * plan.layer_depth;
  a.origin += first * a.col_pitch;
  b.origin += first * b.row_pitch;
  if constexpr (unit == plan::Unit::fma) {
    a.col_pitch *= plan.layers.value();
    b.row_pitch *= plan.layers.value();
    tile.accumulate(a, b, rows, plan.cols,
                    plan.layers.divide(depth - first + plan.layers.value() - 1).quotient);
  } else {
    tile.accumulate(a, b, rows, plan.cols, max(min(depth - first, plan.layer_depth), 0));
  }
}

/// Shared memory has two stages: one is multiplied while the other is being filled. More and
/// smaller ones are slower.
template <class T, plan::Unit unit, class Tile>
__device__ inline void walk_along_k(Tile& tile, const SkinnyArguments& args, unsigned matrix,
                                    int slice, std::int64_t first_row, int rows, int layer,
                                    SharedAddress room) {
  const GemmProblem& problem = args.problem;
  const plan::SkinnyPlan& plan = args.plan;
  const Start a = start_of<T>(problem.a, problem.batch, matrix, first_row, 0);
  const Start b = start_of<T>(problem.b, problem.batch, matrix, 0, 0);
  const auto stage = [&](int index) { return room + index * (plan.a.bytes + plan.b.bytes); };
  const auto first_of = [&](int step) { return std::int64_t{step} * plan.depth; };
  const auto depth_of = [&](int step) { return share_of(problem.k - first_of(step), plan.depth); };

  int index = 0;
#pragma unroll 1
  for (int step = slice - plan.slices; step < plan.steps; step += plan.slices) {
    if (step >= 0) {
      ptx::wait_for_async_copies();
      __syncthreads();
    }
    if (const int ahead = step + plan.slices; ahead < plan.steps) {
      const std::int64_t first = first_of(ahead);
      const int depth = depth_of(ahead);
      const bool inner = is_inner(first, depth, problem.k);
      BoxMover<T>(plan.a, stage(index), a.corner + first * plan.a.col_stride, rows, depth)
          .load(a.operand, inner);
      BoxMover<T>(plan.b, stage(index) + plan.a.bytes, b.corner + first * plan.b.row_stride, depth,
                  plan.cols)
          .load(b.operand, inner);
    }
    index = 1 - index;
    if (step >= 0 && layer < plan.layers.value()) {
      // Steps are whole chunks apart, so all corners have the same address modulo 16.
      accumulate_layer<unit>(tile, plan, layer, in_shared(plan.a, stage(index), a.corner),
                             in_shared(plan.b, stage(index) + plan.a.bytes, b.corner), rows,
                             depth_of(step));
    }
  }
  __syncthreads();
}

/// Leaves the sum of all layers in the first, by folding them in halves through shared memory.
template <class Tile>
__device__ inline void add_layers(Tile& tile, int layer, int layers, int threads_per_layer,
                                  SharedAddress room) {
  using Sum = std::remove_reference_t<decltype(tile.sum[0][0])>;
  constexpr int pitch = (Tile::rows * Tile::cols + 1) * sizeof(Sum);  // odd, for the banks' sake
  const auto for_each_sum = [&](int thread, auto visit) {
#pragma unroll
    for (int i = 0; i < Tile::rows * Tile::cols; ++i) {
      visit(tile.sum[i / Tile::cols][i % Tile::cols],
            element_at<Sum>(room + thread * pitch + i * static_cast<int>(sizeof(Sum))));
    }
  };
#pragma unroll 1
  for (int kept = 0; layers > 1; layers = kept) {
    kept = (layers + 1) / 2;
    if (layer >= kept && layer < layers)
      for_each_sum(threadIdx.x - kept * threads_per_layer, [](Sum own, Sum& slot) { slot = own; });
    __syncthreads();
    if (layer < layers - kept) for_each_sum(threadIdx.x, [](Sum& own, Sum other) { own += other; });
    __syncthreads();
  }
}

template <class T, plan::Unit unit, int tile_rows, int tile_cols, int resident_blocks>
__global__ void __launch_bounds__(plan::skinny_max_threads, resident_blocks)
    skinny_along_k(const __grid_constant__ SkinnyArguments args) {
  extern __shared__ __align__(128) char shared[];  // NOLINT(readability-redundant-declaration)
  constexpr plan::Tile shape{unit, tile_rows, tile_cols};
  const GemmProblem& problem = args.problem;
  const plan::SkinnyPlan& plan = args.plan;
  // Slices take the steps in turn, so blocks that run together read neighbouring boxes.
  const unsigned later = blockIdx.x / plan.slices;
  const unsigned slice = blockIdx.x - later * plan.slices;
  const unsigned matrix = later / static_cast<unsigned>(plan.row_blocks);
  const std::int64_t first_row = (later - matrix * plan.row_blocks) * plan.rows;
  const int rows = share_of(problem.m - first_row, plan.rows);
  const auto [rest, tile_col] = plan.col_tiles.divide(threadIdx.x / shape.threads());
  const auto [layer, tile_row] = plan.row_tiles.divide(rest);
  RegisterTile<T, shape> tile{tile_row, tile_col, plan.row_tiles.value(), plan.col_tiles.value()};
  const SharedAddress room = shared_address(shared);

  ptx::wait_for_earlier_kernels();
  const auto alpha = problem.alpha.read<Accumulator<T>>();
  if (alpha != 0) walk_along_k<T, unit>(tile, args, matrix, slice, first_row, rows, layer, room);
  add_layers(tile, layer, plan.layers.value(), tile.row_tiles * tile.col_tiles * shape.threads(),
             room);

  const int own_rows = layer == 0 ? rows : 0;
  if (plan.slices > 1) {
    const auto sums =
        partial_sums_of<T>(problem, args.partial_sums, matrix, slice, plan.transposed);
    write_tile<Accumulator<T>>(tile, sums.origin + first_row * sums.row_stride, sums.row_stride,
                               sums.col_stride, own_rows, plan.cols, 1, 0);
    return;
  }
  const auto beta = problem.beta.read<Accumulator<T>>();
  const Start c = start_of<T>(problem.c, problem.batch, matrix, first_row, 0);
  const BoxMover<T> c_box(plan.c, room, c.corner, rows, plan.cols);
  if (beta != 0) {
    c_box.load(c.operand);
    ptx::wait_for_async_copies();
    __syncthreads();
  }
  write_tile<T>(tile, in_shared(plan.c, room, c.corner).origin, plan.c.row_pitch, plan.c.col_pitch,
                own_rows, plan.cols, alpha, beta);
  __syncthreads();
  c_box.store();
}

}  // namespace cliffless::cuda
