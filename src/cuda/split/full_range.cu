// The full-range path, for the tiles of c that the split product leaves: it widens a and b to f64,
// in which every product is exact.
#include "cuda/ptx/grid_overlap.cuh"
#include "cuda/runtime/launch.hpp"
#include "cuda/split/launch.hpp"
#include "cuda/split/patch.cuh"
#include "cuda/tiles/tile.cuh"

namespace cliffless::cuda {
namespace {

constexpr int rows = 128;
constexpr int cols = 64;
constexpr int depth = 32;
constexpr int warp_side = 32;
constexpr int resident_blocks = 2;

using PatchOfA = Patch<rows, depth, 4, 8>;
using PatchOfB = Patch<cols, depth, 4, 8>;
using Sums = TensorTile<float, warp_side, warp_side>;
constexpr int stage_bytes = PatchOfA::bytes + PatchOfB::bytes;

/// One stage is multiplied while the other is being filled.
__device__ void accumulate(Sums& sums, const SplitArguments& args, int matrix, int row, int col) {
  extern __shared__ __align__(128) char shared[];
  const Lines a(args, true, matrix);
  const Lines b(args, false, matrix);
  const auto stage = [&](int step) { return shared_address(shared) + (step & 1) * stage_bytes; };
  const int steps = ceil_div(static_cast<int>(args.problem.k), depth);

  // Step -1 only loads.
#pragma unroll 1
  for (int step = -1; step < steps; ++step) {
    ptx::wait_for_async_copies();
    __syncthreads();
    if (step + 1 < steps) {
      PatchOfA::load(stage(step + 1), a, row, (step + 1) * depth);
      PatchOfB::load(stage(step + 1) + PatchOfA::bytes, b, col, (step + 1) * depth);
    }
    if (step < 0) continue;
    const SharedMatrix b_lines = PatchOfB::at(stage(step) + PatchOfA::bytes, b);
    sums.accumulate(PatchOfA::at(stage(step), a),
                    {b_lines.origin, b_lines.col_pitch, b_lines.row_pitch}, rows, cols, depth);
  }
  __syncthreads();
}

__global__ void __launch_bounds__(patch_threads, resident_blocks)
    full_range_product(const __grid_constant__ SplitArguments args) {
  const GemmProblem& problem = args.problem;
  ptx::wait_for_earlier_kernels();
  if (args.scratch != nullptr && *args.overall_verdict() == 0) return;

  const int down = ceil_div(args.plan.a.lines, rows);
  const int across = ceil_div(args.plan.b.lines, cols);
#pragma unroll 1
  for (int index = blockIdx.x; index < args.matrices * down * across; index += gridDim.x) {
    const int matrix = index / (down * across);
    const int row = index % down * rows;
    const int col = index / down % across * cols;
    if (!args.needs_full_range(matrix, row, col)) continue;

    const int warp = static_cast<int>(threadIdx.x / plan::warp_size);
    Sums sums{warp % (rows / warp_side), warp / (rows / warp_side), rows / warp_side,
              cols / warp_side};
    if (problem.alpha.read<float>() != 0) accumulate(sums, args, matrix, row, col);
    constexpr std::int64_t bytes = sizeof(float);
    const GlobalAddress c =
        global_address(matrix_address(problem.c, problem.batch, args.first_matrix + matrix, bytes));
    write_tile<float>(sums, c + (row * problem.c.row_stride + col * problem.c.col_stride) * bytes,
                      problem.c.row_stride * bytes, problem.c.col_stride * bytes,
                      args.plan.a.lines - row, args.plan.b.lines - col, problem.alpha.read<float>(),
                      problem.beta.read<float>());
  }
}

}  // namespace

void launch_full_range(const SplitArguments& args, const Device& device, cudaStream_t stream) {
  // An odd number of blocks, so that the tiles of one strip do not all fall to the same few.
  launch(full_range_product,
         {resident_blocks * device.facts.multiprocessors - 1, patch_threads, 2 * stage_bytes,
          device.overlaps_launches},
         stream, args);
}

const void* full_range_kernel() { return reinterpret_cast<const void*>(full_range_product); }

}  // namespace cliffless::cuda
