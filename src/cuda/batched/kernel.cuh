// The staged kernel: batches of products that fit in shared memory.
//
// A block loads a run of whole matrices, multiplies them, and stores the results. Global memory so
// sees long, aligned copies whatever the shape. Nothing overlaps within a block: several blocks
// share a multiprocessor, and while one computes the others load.
#pragma once

#include <array>
#include <utility>

#include "cuda/batched/arguments.hpp"
#include "cuda/batched/stage.cuh"
#include "cuda/ptx/grid_overlap.cuh"
#include "cuda/tiles/tile.cuh"

namespace cliffless::cuda {

/// Loads operands `begin` to `end`. A barrier must follow.
template <class T>
__device__ inline void load_operands(const StagedArguments& args, const Share& share, int begin,
                                     int end) {
  const bool runs_bulk_copies = args.bulk && threadIdx.x == 0;
  if (blockIdx.x >= args.first_plain_block && blockIdx.x < args.end_of_plain_blocks) {
    if (!runs_bulk_copies) return;
#pragma unroll
    for (int x = 0; x < 3; ++x) {
      if (x >= begin && x < end) Stage<T>(args.operands[x], share).load_whole_chunks();
    }
    return ptx::wait_for_bulk_loads(share.bulk_barrier());
  }

  if (args.any_listed) {
#pragma unroll 1
    for (int x = begin; x < 3; ++x) Stage<T>(args.operands[x], share).list_matrices(args.batch);
    ptx::wait_for_async_copies();
    __syncthreads();
  }
  if (threadIdx.x >= args.copying_threads) return;
#pragma unroll 1
  for (int x = begin; x < end; ++x) {
    Stage<T>(args.operands[x], share).template copy<Direction::load>(args.bulk);
  }
  ptx::wait_for_async_copies();
  if (runs_bulk_copies) ptx::wait_for_bulk_loads(share.bulk_barrier());
}

template <class T>
__device__ inline void store_results(const StagedArguments& args, const Share& share) {
  if (args.bulk) ptx::fence_for_bulk_copies();
  __syncthreads();
  if (threadIdx.x >= args.copying_threads) return;
  Stage<T>(args.operands[2], share).template copy<Direction::store>(args.bulk);
  if (args.bulk && threadIdx.x == 0) ptx::wait_for_bulk_stores();
}

/// The block works on `slots` matrices at a time. A thread keeps one tile position in one slot, so
/// going on to its next matrix costs only additions.
template <class T, plan::Tile shape>
__device__ inline void multiply_in_shared(const StagedArguments& args, const Share& share, int k,
                                          Accumulator<T> alpha, Accumulator<T> beta) {
  const Stage<T> a(args.operands[0], share);
  const Stage<T> b(args.operands[1], share);
  const Stage<T> c(args.operands[2], share);
  const int positions = args.slots * args.row_tiles.value() * args.col_tiles.value();
  // The shuffle tells the compiler that a warp loops as one. It then keeps the steps along k in
  // uniform registers, which saves an addition for every shared-memory load.
  const int warp_start = __shfl_sync(~0U, threadIdx.x / shape.threads(), 0);
  const int place_in_warp = threadIdx.x % plan::warp_size / shape.threads();

#pragma unroll 1
  for (int start = warp_start; start < positions; start += blockDim.x / shape.threads()) {
    const int position = start + place_in_warp;
    const auto [rest, tile_row] = args.row_tiles.divide(position);
    const auto [slot, tile_col] = args.col_tiles.divide(rest);
#pragma unroll 1
    for (int first = 0; first < share.count; first += args.slots) {
      // A thread with no matrix of its own shadows the last one, and writes nothing.
      const int matrix = min(first + slot, share.count - 1);
      const bool is_own = position < positions && matrix == first + slot;
      SharedMatrix a_matrix = a.in_shared(matrix);
      SharedMatrix b_matrix = b.in_shared(matrix);
      SharedMatrix c_matrix = c.in_shared(matrix);
      if (args.any_listed) {
        if (k > 0) a_matrix.origin += a.listed_phase(matrix);
        if (k > 0) b_matrix.origin += b.listed_phase(matrix);
        c_matrix.origin += c.listed_phase(matrix);
      }
      RegisterTile<T, shape> tile{tile_row, tile_col, args.row_tiles.value(), args.col_tiles.value()};
      tile.accumulate(a_matrix, b_matrix, args.m, args.n, k);
      write_tile<T>(tile, c_matrix.origin, c_matrix.row_pitch, c_matrix.col_pitch,
                    is_own ? args.m : 0, args.n, alpha, beta);
    }
  }
}

/// The largest tile spills if it is held to its registers, and fits in them if it is not.
template <class T, plan::Tile shape>
constexpr int resident_blocks = plan::staged_resident_threads / plan::staged_max_threads - (plan::sum_registers(type_of<T>, shape) > 32 ? 1 : 0);

template <class T, plan::Unit unit, int rows, int cols>
__global__ void __launch_bounds__(plan::staged_max_threads, resident_blocks<T, plan::Tile{unit, rows, cols}>)
    staged_gemm(const __grid_constant__ StagedArguments args) {
  extern __shared__ __align__(128) char shared[];
  const std::int64_t first = std::int64_t{blockIdx.x} * args.matrices_per_block;
  const std::int64_t remaining = args.batch.total - first;
  const int count = remaining < args.matrices_per_block ? static_cast<int>(remaining) : args.matrices_per_block;
  const Share share{shared_address(shared), first, count, std::min(first, remaining - count)};
  if (args.bulk && threadIdx.x == 0) ptx::open_bulk_loads(share.bulk_barrier());
  ptx::wait_for_earlier_kernels();
  const auto alpha = args.alpha.read<Accumulator<T>>();
  const auto beta = args.beta.read<Accumulator<T>>();
  // A vote, for the same reason as the shuffle above.
  const bool reads_inputs = __any_sync(~0U, alpha != 0);

  load_operands<T>(args, share, reads_inputs ? 0 : 2, beta != 0 ? 3 : 2);
  __syncthreads();
  multiply_in_shared<T, plan::Tile{unit, rows, cols}>(args, share, reads_inputs ? args.k : 0, alpha, beta);
  store_results<T>(args, share);
}

template <class T, plan::Tile shape>
StagedKernel staged_kernel_if_built() {
  if constexpr (plan::is_built(type_of<T>, shape)) {
    return staged_gemm<T, shape.unit, shape.rows, shape.cols>;
  } else {
    return nullptr;
  }
}

template <class T>
std::span<const StagedKernel> instantiate_staged_kernels() {
  static const auto kernels = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::array{staged_kernel_if_built<T, plan::tiles[index]>()...};
  }(std::make_index_sequence<plan::tiles.size()>());
  return kernels;
}

}  // namespace cliffless::cuda
