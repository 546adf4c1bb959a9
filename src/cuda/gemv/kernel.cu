// A matrix times a vector, with any strides; plan/gemv.hpp describes the blocks. Loads are of
// single elements, so alignment never matters, and a thread keeps up to sixteen of them in flight.
#include <algorithm>

#include "cuda/gemv/launch.hpp"
#include "cuda/ptx/grid_overlap.cuh"
#include "cuda/ptx/streaming_load.cuh"
#include "cuda/runtime/launch.hpp"
#include "cuda/slices/launch.hpp"
#include "cuda/slices/sums.cuh"
#include "plan/tile.hpp"
#include "support/divisor.hpp"

namespace cliffless::cuda {
namespace {

using plan::warp_size;

struct Arguments {
  GemmProblem problem;
  plan::GemvPlan plan;
  Divisor fastest;     ///< the threads in the direction in which neighbours go
  void* partial_sums;  ///< see slices/launch.hpp
};

/// Leaves the sum of each group of `lanes` neighbours, a power of two, in all of them.
template <class Sum>
__device__ Sum add_lanes(Sum sum, int lanes) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    if (distance < lanes) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  return sum;
}

/// One thread's sums for some rows, over every `stride`th of `length` columns.
template <class T, int rows>
struct RowSums {
  Accumulator<T> sum[rows] = {};

  __device__ void accumulate(GlobalAddress (&a)[rows], std::int64_t a_step, GlobalAddress x,
                             std::int64_t x_step, std::int64_t length, int stride) {
    constexpr int depth = plan::gemv_columns_in_flight(sizeof(T), rows);
#pragma unroll 1
    for (; length > 0; length -= depth * stride) {
      const int left = length < depth * stride ? static_cast<int>(length) : depth * stride;
      T a_values[depth][rows];
      T x_values[depth];
#pragma unroll
      for (int step = 0; step < depth; ++step) {
        const bool inside = step * stride < left;
#pragma unroll
        for (int i = 0; i < rows; ++i) {
          a_values[step][i] = inside ? ptx::load_streaming<T>(a[i]) : T{};
          a[i] = pinned(a[i] + a_step);
        }
        x_values[step] = inside ? element_at<T>(x) : T{};
        x = pinned(x + x_step);
      }
#pragma unroll
      for (int step = 0; step < depth; ++step) {
#pragma unroll
        for (int i = 0; i < rows; ++i) {
          sum[i] = fma(static_cast<Accumulator<T>>(a_values[step][i]),
                       static_cast<Accumulator<T>>(x_values[step]), sum[i]);
        }
      }
    }
  }

  /// Adds up the threads along k, always in the same order. The one at position 0 gets the total.
  __device__ void add_block(const plan::GemvPlan& plan, int position) {
    extern __shared__ __align__(16) char room[];
    const auto shared = [](int i, unsigned thread) -> Accumulator<T>& {
      return reinterpret_cast<Accumulator<T>*>(room)[i * blockDim.x + thread];
    };
    const int within_warp = plan.along_k ? min(plan.k_threads, warp_size) : 1;
#pragma unroll
    for (int i = 0; i < rows; ++i) sum[i] = add_lanes(sum[i], within_warp);
    const int apart = plan.along_k ? 1 : plan.row_threads;
    // Four at a time: each round takes a barrier.
#pragma unroll 1
    for (int distance = within_warp; distance < plan.k_threads; distance *= 4) {
      const bool takes = (position & (4 * distance - 1)) == 0;
      if (!takes && (position & (distance - 1)) == 0) {
#pragma unroll
        for (int i = 0; i < rows; ++i) shared(i, threadIdx.x) = sum[i];
      }
      __syncthreads();
#pragma unroll
      for (int other = 1; other < 4; ++other) {
        if (!takes || position + other * distance >= plan.k_threads) break;
#pragma unroll
        for (int i = 0; i < rows; ++i) sum[i] += shared(i, threadIdx.x + other * distance * apart);
      }
    }
  }
};

template <class T, int rows>
__global__ void __launch_bounds__(plan::gemv_max_threads(rows))
    gemv(const __grid_constant__ Arguments args) {
  const GemmProblem& problem = args.problem;
  const plan::GemvPlan& plan = args.plan;
  const auto by_thread = args.fastest.divide(threadIdx.x);
  const int row_position = plan.along_k ? by_thread.quotient : by_thread.remainder;
  const int k_position = plan.along_k ? by_thread.remainder : by_thread.quotient;
  // Blocks that share a part of the vector, or of a column, run together.
  const auto row_blocks = static_cast<unsigned>(plan.row_blocks);
  const unsigned later = blockIdx.x / row_blocks;
  const unsigned matrix = plan.slices > 1 ? later / plan.slices : later;
  const unsigned slice = later - matrix * plan.slices;
  const std::int64_t first_row =
      std::int64_t{blockIdx.x - later * row_blocks} * plan.row_threads * rows + row_position;
  const std::int64_t first_col = slice * plan.slice_length + k_position;
  const bool is_idle = row_position >= plan.row_threads || k_position >= plan.k_threads;

  ptx::wait_for_earlier_kernels();
  RowSums<T, rows> sums;
  if (!is_idle && problem.alpha.read<Accumulator<T>>() != 0) {
    constexpr std::int64_t bytes = sizeof(T);
    const GlobalAddress corner =
        address_of<T>(problem.a, problem.batch, matrix) + first_col * problem.a.col_stride * bytes;
    GlobalAddress a[rows];
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      // Rows past the edge repeat the last one.
      a[i] = corner + std::min(first_row + i * plan.row_threads, problem.m - 1) *
                          problem.a.row_stride * bytes;
    }
    sums.accumulate(
        a, plan.k_threads * problem.a.col_stride * bytes,
        address_of<T>(problem.b, problem.batch, matrix) + first_col * problem.b.row_stride * bytes,
        plan.k_threads * problem.b.row_stride * bytes,
        std::min(problem.k, (slice + 1) * plan.slice_length) - first_col, plan.k_threads);
  }
  sums.add_block(plan, is_idle ? plan::gemv_max_threads(1) - 1 : k_position);

  if (is_idle || k_position != 0) return;
  const GlobalAddress y =
      plan.slices > 1 ? partial_sums_of<T>(problem, args.partial_sums, matrix, slice, false).origin
                      : address_of<T>(problem.c, problem.batch, matrix);
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    const std::int64_t row = first_row + i * plan.row_threads;
    if (row >= problem.m) break;
    if (plan.slices > 1) {
      element_at<Accumulator<T>>(y + row * sizeof(Accumulator<T>)) = sums.sum[i];
    } else {
      update_c<T>(problem, y, row, 0, sums.sum[i]);
    }
  }
}

struct Kernels {
  void (*one_row)(Arguments);
  void (*shared_rows)(Arguments);
};

Kernels kernels_for(Type type) {
  return with_element_type(
      type, []<class T>(T) { return Kernels{gemv<T, 1>, gemv<T, plan::gemv_shared_rows>}; });
}

}  // namespace

void launch_gemv(const GemmProblem& problem, const plan::GemvPlan& plan, void* scratch,
                 const Device& device, cudaStream_t stream) {
  const Kernels kernels = kernels_for(problem.type);
  const Arguments args{plan.transposed ? transposed(problem) : problem, plan,
                       Divisor(plan.along_k ? plan.k_threads : plan.row_threads), scratch};
  const int threads = round_up(plan.row_threads * plan.k_threads, warp_size);
  const int sum_bytes = std::max(size_of(problem.type), 4);
  launch(plan.rows_per_thread == 1 ? kernels.one_row : kernels.shared_rows,
         {plan.row_blocks * plan.slices * problem.batch.total,
          threads, threads * plan.rows_per_thread * sum_bytes, device.overlaps_launches},
         stream, args);
  if (plan.slices > 1) launch_add_slices(problem, plan.slices, scratch, device, stream);
}

std::vector<const void*> all_gemv_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    const Kernels kernels = kernels_for(type);
    for (const auto kernel : {kernels.one_row, kernels.shared_rows})
      all.push_back(reinterpret_cast<const void*>(kernel));
  }
  return all;
}

}  // namespace cliffless::cuda
