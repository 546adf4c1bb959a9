// The direct kernel; gemm/direct/plan.hpp says what it is for.
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "core/cuda/launch.hpp"
#include "device/epilogue.cuh"
#include "device/mma/tensor_tile.cuh"
#include "device/ptx/cluster.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "gemm/direct/gather.cuh"
#include "gemm/direct/launch.hpp"
#include "gemm/split_k/launch.hpp"
#include "support/divisor.hpp"

namespace cliffless::cuda {
namespace {

using plan::warp_size;

struct Arguments {
  Matrices a, b, c;
  int m, n, k;
  int split_depth;  ///< under split-K, how much further along k each matrix starts
  int tiles, k_slices, slice_depth;
  int cluster_bits;  ///< of a block's number, which give its rank in its cluster
  Divisor tiles_per_block, row_tiles, col_tiles;
  EpilogueArguments epilogue;
};

/// Adds `depth` of k, which is the same for all lanes.
template <class T, int rows, int cols>
__device__ void accumulate(TensorTile<T, rows, cols>& tile, Lines<T, rows / 8> a,
                           Lines<T, cols / 8> b, int depth) {
  constexpr int steps = Lines<T, 1>::steps;
  const auto member = ptx::lane_member();
#pragma unroll 1
  for (; depth > 0; depth -= 4 * steps, a.advance(), b.advance()) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      a.load(step, 4 * step + member < depth);
      b.load(step, 4 * step + member < depth);
    }
#pragma unroll
    for (int step = 0; step < steps; step += Lines<T, 1>::is_packed ? 2 : 1) {
      if (step % 2 == 0 && 4 * step >= depth) break;
      decltype(a.fragment(0, 0)) a_fragments[rows / 8];
#pragma unroll
      for (int i = 0; i < rows / 8; ++i) a_fragments[i] = a.fragment(step, i);
#pragma unroll
      for (int j = 0; j < cols / 4; j += 2) tile.multiply(j, a_fragments, b.fragment(step, j / 2));
    }
  }
}

/// A warp's sums in shared memory. Warp w's are in slot w.
template <class Tile>
class Slot {
 public:
  __device__ explicit Slot(int index) {
    extern __shared__ __align__(16) char shared[];
    own_ = reinterpret_cast<Sum*>(shared) + index * count * warp_size + threadIdx.x % warp_size;
  }

  __device__ Slot& in_first_block() {
    own_ = ptx::in_block_of_cluster(own_, 0);
    return *this;
  }

  __device__ void store(const Tile& tile) const {
#pragma unroll
    for (int i = 0; i < count; ++i) own_[i * warp_size] = tile.sum[i / Tile::cols][i % Tile::cols];
  }

  /// Adds the `others` that follow this one, `apart` from each other, always in the same order.
  __device__ void add_later_ones(Tile& tile, int others, int apart) const {
    const Sum* other = own_;
#pragma unroll 2
    for (; others > 0; --others) {
      other += apart * count * warp_size;
#pragma unroll
      for (int i = 0; i < count; ++i)
        tile.sum[i / Tile::cols][i % Tile::cols] += other[i * warp_size];
    }
  }

 private:
  using Sum = std::remove_all_extents_t<decltype(Tile::sum)>;
  static constexpr int count = Tile::rows * Tile::cols;

  Sum* own_;
};

/// Sliced-K: leaves the total of a block's slices in the first.
template <class Tile>
__device__ void add_slices(Tile& tile, int warp, int k_slice, const Arguments& args) {
  const Slot<Tile> own(warp);
  if (k_slice > 0) own.store(tile);
  __syncthreads();
  if (k_slice == 0) own.add_later_ones(tile, args.k_slices - 1, args.tiles_per_block.value());
}

/// Leaves the total of a cluster's blocks in the first. Their slots follow those of its own warps.
template <class Tile>
__device__ void add_blocks(Tile& tile, int warp, int rank, const Arguments& args) {
  Slot<Tile> own(args.k_slices - 1 + rank);
  if (warp == 0 && rank > 0) own.in_first_block().store(tile);
  ptx::synchronize_cluster();
  if (warp == 0 && rank == 0) own.add_later_ones(tile, (1 << args.cluster_bits) - 1, 1);
}

/// A lane's sums as a Fragment (device/epilogue.cuh) of c in global memory.
template <class T, class Tile>
struct DirectFragment {
  __device__ int row(int i) const { return tile.row(i); }
  __device__ int col(int j) const { return tile.col(j); }

  /// Calls `visit` with the two indices of a value, and its element of c.
  template <class C, class Visit>
  __device__ void for_each_element(const Visit& visit) const {
    const GlobalAddress corner = pinned(c + row(0) * down + col(0) * across);
#pragma unroll
    for (int i = 0; i < Tile::rows; ++i) {
      const GlobalAddress first = pinned(corner + 8 * i * down);
      const int cols_left = row(i) < rows ? cols - col(0) : 0;
#pragma unroll
      for (int j = 0; j < Tile::cols; ++j) {
        const int ahead = j / 2 * 8 + j % 2;
        if (ahead < cols_left) visit(i, j, element_at<C>(first + ahead * across));
      }
    }
  }

  template <class C, class Visit>
  __device__ void for_each(const Visit& visit) {
    for_each_element<C>([&](int i, int j, C& element) { visit(values[i][j], element); });
  }

  const Tile& tile;
  GlobalAddress c;
  std::int64_t down, across;
  int rows, cols;
  Accumulator<T> values[Tile::rows][Tile::cols];
};

template <class T, int rows, int cols>
__global__ void __launch_bounds__(plan::direct_max_warps* warp_size)
    direct_gemm(const __grid_constant__ Arguments args) {
  if constexpr (ptx::is_hopper) {
    using Tile = TensorTile<T, rows, cols>;
    // The shuffle tells the compiler that a warp's lanes agree.
    const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_size), 0);
    const auto [k_slice, place] = args.tiles_per_block.divide(warp);
    const int rank = static_cast<int>(blockIdx.x) & ((1 << args.cluster_bits) - 1);
    // A warp with no tile of its own shadows the last one, and writes nothing.
    const int wanted =
        static_cast<int>(blockIdx.x >> args.cluster_bits) * args.tiles_per_block.value() + place;
    const bool writes = k_slice == 0 && rank == 0 && wanted < args.tiles;
    const auto [rest, tile_row] = args.row_tiles.divide(min(wanted, args.tiles - 1));
    const auto [matrix, tile_col] = args.col_tiles.divide(rest);
    Tile tile{tile_row, tile_col};

    if (args.cluster_bits > 0) ptx::synchronize_cluster();  // the first block must have started
    ptx::wait_for_earlier_kernels();
    const Epilogue<T> epilogue(args.epilogue);
    const bool reads_inputs = !epilogue.skips_product();
    const GlobalAddress a = reads_inputs ? args.a.origin_of(matrix) : 0;
    const GlobalAddress b = reads_inputs ? args.b.origin_of(matrix) : 0;
    DirectFragment<T, Tile> c{
        tile, args.c.origin_of(matrix), args.c.row_stride, args.c.col_stride, args.m, args.n};

    // The old c loads together with a and b, unless it is wide.
    const bool preloads =
        !epilogue.overwrites_c() && c_bytes<T>(args.epilogue.has_wide_c) == sizeof(T);
    T old[Tile::rows][Tile::cols] = {};
    if (writes && preloads)
      c.template for_each_element<T>([&](int i, int j, T element) { old[i][j] = element; });

    const int first_k = (rank * args.k_slices + k_slice) * args.slice_depth;
    const int own_k = min(first_k, args.k) + ptx::lane_member();
    const int own_col = tile_col * cols + ptx::lane_group();
    // Lines past the edge repeat the last one.
    accumulate(
        tile,
        {a, [&](int i) { return min(tile.row(i), args.m - 1); }, args.a.row_stride, own_k,
         args.a.col_stride, args.a.conjugated},
        {b, [&](int j) { return min(own_col + 8 * j, args.n - 1); }, args.b.col_stride, own_k,
         args.b.row_stride, args.b.conjugated},
        reads_inputs ? min(args.k - matrix * args.split_depth - first_k, args.slice_depth) : 0);
    if (args.k_slices > 1) add_slices(tile, warp, k_slice, args);
    if (args.cluster_bits > 0) add_blocks(tile, warp, rank, args);
    if (!writes) return;

    for_each_value(c.values, [&](auto& value, int i, int j) {
      value = static_cast<Accumulator<T>>(tile.sum[i][j]);
    });
    if (args.split_depth == 0) epilogue.scale(c);
    if (preloads) {
      const auto add = epilogue.adder_of_c();
      for_each_value(c.values, [&](auto& value, int i, int j) { add(value, old[i][j]); });
    } else if constexpr (is_16_bit_float<T>) {
      epilogue.add_c(c);
    }
    epilogue.add_bias_and_activate(c, {});
    epilogue.store(c);
  }
}

using Kernel = void (*)(Arguments);

template <class T, std::size_t... index>
std::span<const Kernel> kernels_for(std::index_sequence<index...>) {
  static const std::array kernels = {
      direct_gemm<T, plan::direct_tiles[index].rows, plan::direct_tiles[index].cols>...};
  return kernels;
}

/// One for each of the type's plan::direct_tiles.
std::span<const Kernel> kernels_for(Type type) {
  return with_element_type(type, []<class T>(T) {
    return kernels_for<T>(std::make_index_sequence<plan::direct_tile_count(type_of<T>)>());
  });
}

/// The splits of k as a batch, whose last matrix may reach past the end of k. Its alpha only says
/// whether to read a and b.
GemmProblem in_splits(GemmProblem x, int splits, int depth, void* partial_sums) {
  x.batch = {.dims = 1, .total = splits, .count = {splits, 1, 1, 1}};
  x.a.batch_stride[0] = depth * x.a.col_stride;
  x.b.batch_stride[0] = depth * x.b.row_stride;
  x.c = {.data = partial_sums, .row_stride = 1, .col_stride = x.m, .batch_stride = {x.m * x.n}};
  x.has_wide_c = is_16_bit(x.type);
  x.beta = {};
  x.bias = {};
  x.activation = Activation::none;
  return x;
}

void launch_batch(const GemmProblem& problem, const plan::DirectPlan& plan, int split_depth,
                  const Device& device, cudaStream_t stream) {
  const int bytes = size_of(problem.type);
  const int threads = plan.tiles_per_block * plan.k_slices * warp_size;
  const int slots = threads / warp_size + plan.cluster_blocks - 1;
  const int sum_bytes = 4 * sum_registers(problem.type, plan::direct_tiles[plan.tile]);
  launch(
      kernels_for(problem.type)[plan.tile],
      {.blocks = plan.blocks(),
       .threads = threads,
       .shared_bytes = plan.k_slices * plan.cluster_blocks > 1 ? slots * warp_size * sum_bytes : 0,
       .overlaps = device.overlaps_launches,
       .cluster_blocks = plan.cluster_blocks},
      stream,
      {{problem.a, bytes},
       {problem.b, bytes},
       {problem.c, size_of(problem.c_type())},
       static_cast<int>(problem.m),
       static_cast<int>(problem.n),
       static_cast<int>(problem.k),
       split_depth,
       plan.tiles,
       plan.k_slices,
       plan.slice_depth,
       std::countr_zero(static_cast<unsigned>(plan.cluster_blocks)),
       Divisor(plan.tiles_per_block),
       Divisor(plan.row_tiles),
       Divisor(plan.col_tiles),
       problem});
}

}  // namespace

void launch_direct(const GemmProblem& problem, const plan::DirectPlan& plan, void* scratch,
                   const Device& device, cudaStream_t stream) {
  if (plan.k_splits == 1) return launch_batch(problem, plan, 0, device, stream);
  const int depth = plan.k_slices * plan.slice_depth;
  launch_batch(in_splits(problem, plan.k_splits, depth, scratch), plan, depth, device, stream);
  launch_split_k_reduction(problem, plan.k_splits, scratch, device, stream);
}

std::vector<const void*> all_direct_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    for (const auto kernel : kernels_for(type))
      all.push_back(reinterpret_cast<const void*>(kernel));
  }
  return all;
}

}  // namespace cliffless::cuda
