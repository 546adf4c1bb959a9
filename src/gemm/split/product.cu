// The split product, as a persistent kernel: clusters of two blocks take tiles of c in turn. In
// each block one producer thread fills a ring of stages by TMA, and two warpgroups multiply 64 rows
// each.
#include <algorithm>

#include "core/cuda/check.hpp"
#include "core/cuda/launch.hpp"
#include "device/epilogue.cuh"
#include "device/mma/shapes.hpp"
#include "device/ptx/cluster.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "device/ptx/warpgroup.cuh"
#include "device/ring.cuh"
#include "gemm/split/launch.hpp"
#include "gemm/split/scaling.cuh"

namespace cliffless::cuda {
namespace {

using plan::split_line_bytes;
using plan::split_side;
using plan::warp_size;
using ptx::warpgroup_threads;
using Sums = ptx::WarpgroupSums<split_side>;

constexpr int pair = 2;
constexpr int multiplying_threads = 2 * warpgroup_threads;
constexpr int threads = warpgroup_threads + multiplying_threads;
constexpr int stages = 5;
constexpr int operand_bytes = split_side * split_line_bytes;
constexpr int ring_alignment = 1024;
constexpr int ring_bytes = stages * 2 * (operand_bytes + ptx::Barrier::bytes);
constexpr int shared_bytes = ring_alignment + ring_bytes + multiplying_threads * sizeof(Sums);

/// A place in the ring.
class Stage : public RingPlace {
 public:
  __device__ explicit Stage(SharedAddress ring)
      : RingPlace(ring + stages * 2 * operand_bytes, stages), ring_(ring) {}

  __device__ SharedAddress a() const { return ring_ + index() * 2 * operand_bytes; }
  __device__ SharedAddress b() const { return a() + operand_bytes; }

 private:
  SharedAddress ring_;
};

/// A thread's sums of earlier steps, in shared memory. Starting anew now and then keeps the error
/// of a long sum under that of cuBLAS, whose split-K may have dozens of splits.
struct SetAside {
  static constexpr int every_steps = 64;
  SharedAddress first;

  __device__ void add_to(Sums& sums) const {
#pragma unroll
    for (int i = 0; i < std::ssize(sums); i += 4) {
      const float4 four = slot(i);
      sums[i] += four.x;
      sums[i + 1] += four.y;
      sums[i + 2] += four.z;
      sums[i + 3] += four.w;
    }
  }

  __device__ void take(Sums& sums, bool is_empty) const {
    if (!is_empty) add_to(sums);
#pragma unroll
    for (int i = 0; i < std::ssize(sums); i += 4) {
      slot(i) = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
      sums[i] = sums[i + 1] = sums[i + 2] = sums[i + 3] = 0;
    }
  }

 private:
  __device__ float4& slot(int i) const {
    return element_at<float4>(first + i * multiplying_threads * static_cast<int>(sizeof(float)));
  }
};

struct Tile {
  int matrix, row, col;
};

/// The tiles of one wave form about a square, so that they share their lines in the L2 cache.
template <class Visit>
__device__ __forceinline__ void for_each_tile(const SplitArguments& args, const Visit& visit) {
  constexpr int band_strips = 8;
  const int down = args.plan.a.strips;
  const int across = args.plan.b.strips;
#pragma unroll 1
  for (int index = blockIdx.x / pair; index < args.matrices * down * across;
       index += gridDim.x / pair) {
    const int within = index % (down * across);
    const int band_top = within / (band_strips * across) * band_strips;
    const int height = min(band_strips, down - band_top);
    const int in_band = within - band_top * across;
    const int strip = band_top + in_band % height;
    const Tile tile{index / (down * across),
                    (strip * pair + static_cast<int>(blockIdx.x % pair)) * split_side,
                    in_band / height * split_side};
    if (!args.needs_full_range(tile.matrix, tile.row, tile.col)) visit(tile);
  }
}

/// Each block fetches half of b's lines, for both. Past an edge, a stage keeps what it had, which
/// reaches only sums that are never stored.
__device__ __forceinline__ void fill(const SplitArguments& args, Tile tile, Stage& stage) {
  const auto bytes_from = [](const plan::SplitOperand& operand, int first, int most) {
    return max(min(operand.lines - first, most), 0) * split_line_bytes;
  };
  const int skipped = static_cast<int>(blockIdx.x % pair) * (split_side / pair);
  const int a_bytes = bytes_from(args.plan.a, tile.row, split_side);
  const int b_bytes = bytes_from(args.plan.b, tile.col, split_side);
  const int own_b_bytes = bytes_from(args.plan.b, tile.col + skipped, split_side / pair);
#pragma unroll 1
  for (int step = 0; step < args.plan.steps; ++step, stage.advance()) {
    stage.wait_until_empty();
    const ptx::Barrier filled = stage.filled();
    filled.arrive_announcing(a_bytes + b_bytes);
    if (a_bytes > 0)
      filled.fetch(stage.a(), args.halves(args.plan.a, tile.matrix, step, tile.row), a_bytes);
    if (own_b_bytes > 0) {
      filled.fetch_for_pair(stage.b() + skipped * split_line_bytes,
                            args.halves(args.plan.b, tile.matrix, step, tile.col + skipped),
                            own_b_bytes);
    }
  }
}

/// Tensor cores truncate as they add. So the products of high parts leave them after every step,
/// and are added in f32 while the corrections are multiplied. Those are small enough to stay.
__device__ __forceinline__ void multiply(Sums& total, int steps, int first_row, Stage& stage,
                                         SetAside earlier) {
  constexpr int high = 0;
  constexpr int low = split_line_bytes / 2;
  constexpr int instruction_bytes = 32;
  const auto release = [](ptx::Barrier emptied) {
    if (threadIdx.x % warp_size < pair) emptied.arrive_in(threadIdx.x % warp_size);
  };
  Sums highs = {};
  Sums corrections = {};
  ptx::Barrier previous = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step, stage.advance()) {
    const std::uint64_t a = ptx::swizzled_lines(stage.a() + first_row * split_line_bytes);
    const std::uint64_t b = ptx::swizzled_lines(stage.b());
    const auto at = [](std::uint64_t lines, int bytes) { return lines + bytes / 16; };
    stage.wait_until_full();
    ptx::hand_over_sums();
    ptx::start_product<false>(highs, at(a, high), at(b, high));
    ptx::start_product<true>(highs, at(a, high + instruction_bytes),
                             at(b, high + instruction_bytes));
    ptx::end_group_of_products();
#pragma unroll
    for (int along = 0; along < low; along += instruction_bytes) {
      ptx::start_product<true>(corrections, at(a, high + along), at(b, low + along));
      ptx::start_product<true>(corrections, at(a, low + along), at(b, high + along));
    }
    ptx::end_group_of_products();
    ptx::wait_for_products<1>(highs);
    if (step > 0) release(previous);
    previous = stage.emptied();
#pragma unroll
    for (int i = 0; i < std::ssize(total); ++i) total[i] += highs[i];
    if ((step + 1) % SetAside::every_steps == 0 && step + 1 < steps)
      earlier.take(total, step < SetAside::every_steps);
  }
  if (steps > SetAside::every_steps) earlier.add_to(total);
  ptx::wait_for_products<0>(corrections);
  release(previous);
#pragma unroll
  for (int i = 0; i < std::ssize(total); ++i)
    total[i] = fmaf(corrections[i], 1 / low_part_scale, total[i]);
}

/// A lane's sums as a Fragment (device/epilogue.cuh) whose corner is the first of them.
struct Fragment {
  __device__ static int row(int i) { return 8 * i; }
  __device__ static int col(int j) { return j / 2 * 8 + j % 2; }

  template <class C, class Visit>
  __device__ void for_each(const Visit& visit) {
    GlobalAddress column = rematerialized(corner);
#pragma unroll
    for (int j = 0; j < std::ssize(values[0]); ++j) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        if (row(i) < rows && col(j) < cols)
          visit(values[i][j], element_at<C>(column + row(i) * down + j % 2 * across));
      }
      if (j % 2 == 1) column = pinned(column + 8 * across);
    }
  }

  GlobalAddress corner;
  std::int64_t down, across;
  int rows, cols;
  float values[2][std::extent_v<Sums> / 2];
};

/// Undoes the lines' scaling, and updates c.
__device__ __forceinline__ void store(const Sums& sums, const SplitArguments& args, Tile tile) {
  const GemmProblem& problem = args.problem;
  const int lane = static_cast<int>(threadIdx.x % warp_size);
  const int warp = static_cast<int>(threadIdx.x % warpgroup_threads / warp_size);
  const int first_row = tile.row + 16 * warp + lane / 4;
  const int first_col = tile.col + lane % 4 * 2;
  const int rows = args.plan.a.lines - first_row;
  const int cols = args.plan.b.lines - first_col;
  if (rows <= 0 || cols <= 0) return;
  const plan::LineFacts* of_rows = args.facts(args.plan.a, tile.matrix) + first_row;
  const plan::LineFacts* of_cols = args.facts(args.plan.b, tile.matrix) + first_col;
  constexpr int bytes = sizeof(float);
  const std::int64_t down = problem.c.row_stride * bytes, across = problem.c.col_stride * bytes;
  const GlobalAddress c = global_address(
      matrix_address(problem.c, problem.batch, args.first_matrix + tile.matrix, bytes));

  Fragment fragment{c + first_row * down + first_col * across, down, across, rows, cols};
  for_each_value(fragment.values, [&](float& value, int i, int j) {
    const int shift = of_rows[min(Fragment::row(i), rows - 1)].shift +
                      of_cols[min(Fragment::col(j), cols - 1)].shift;
    value = shifted(sums[j / 2 * 4 + 2 * i + j % 2], -shift);
  });
  Epilogue<float>(args.epilogue).update_c(fragment, {first_row, first_col});
}

#if __CUDA_ARCH__ >= 900 || !defined(__CUDA_ARCH__)
#define CLIFFLESS_IN_PAIRS __cluster_dims__(pair)
#else
#define CLIFFLESS_IN_PAIRS
#endif

/// Its bound on threads tells the host whether it is empty.
__global__ void CLIFFLESS_IN_PAIRS __launch_bounds__(ptx::has_warpgroup_products ? threads : 1, 1)
    split_product(const __grid_constant__ SplitArguments args) {
  if constexpr (!ptx::has_warpgroup_products) return;
  extern __shared__ __align__(128) char shared[];
  const SharedAddress ring = round_up(shared_address(shared), SharedAddress{ring_alignment});
  Stage stage(ring);
  if (threadIdx.x == 0) stage.initialize(1, pair * multiplying_threads / warp_size);
  ptx::synchronize_cluster();
  ptx::wait_for_earlier_kernels();

  const int warpgroup = __shfl_sync(~0U, static_cast<int>(threadIdx.x / warpgroup_threads), 0);
  if (warpgroup == 0) {
    ptx::keep_registers<40>();
    if (threadIdx.x == 0) for_each_tile(args, [&](Tile tile) { fill(args, tile, stage); });
    ptx::synchronize_cluster();  // no block may end while the other can still reach it
  } else {
    ptx::claim_registers<232>();
    const int first_row = (warpgroup - 1) * 64;
    const SetAside earlier{ring + ring_bytes +
                           (threadIdx.x - warpgroup_threads) * static_cast<int>(sizeof(float4))};
    for_each_tile(args, [&](Tile tile) {
      Sums sums = {};
      multiply(sums, args.plan.steps, first_row, stage, earlier);
      store(sums, args, {tile.matrix, tile.row + first_row, tile.col});
    });
    ptx::synchronize_cluster();
  }
}

}  // namespace

bool has_split_kernel() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, split_product), "look at the split kernel");
  return attributes.maxThreadsPerBlock >= threads;
}

void launch_split_product(const SplitArguments& args, const Device& device, cudaStream_t stream) {
  const int tiles = args.matrices * args.plan.a.strips * args.plan.b.strips;
  const int pairs = std::min(tiles, device.card.multiprocessors / pair);
  launch(split_product, {pair * pairs, threads, shared_bytes, device.overlaps_launches}, stream,
         args);
}

const void* split_product_kernel() { return reinterpret_cast<const void*>(split_product); }

}  // namespace cliffless::cuda
