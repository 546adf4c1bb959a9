#include <algorithm>
#include <bit>

#include "core/cuda/launch.hpp"
#include "device/ptx/grid_overlap.cuh"
#include "device/radix.cuh"
#include "gemm/split_k/launch.hpp"
#include "gemm/split_k/sums.cuh"

namespace cliffless::cuda {
namespace {

constexpr unsigned threads = 512;
constexpr unsigned loads_in_flight = 8;

struct Arguments {
  GemmProblem problem;
  EpilogueArguments epilogue;
  Radix rows, cols;
  unsigned elements, k_splits;
  int width_bits;
  const void* partial_sums;
};

/// Leaves the total of the threads that are `width` apart in the first of them.
template <class Sum>
__device__ Sum add_threads(Sum sum, unsigned width) {
  __shared__ Sum shared[threads];
  // Each round leaves a sixteenth, so there are three at most.
  constexpr unsigned at_once = 16;
#pragma unroll 1
  for (unsigned left = threads; left > width;) {
    const unsigned kept = max(left / at_once, width);
    if (threadIdx.x >= kept && threadIdx.x < left) shared[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < kept) {
#pragma unroll
      for (unsigned i = 1; i < at_once; ++i) {
        if (i * kept < left) sum += shared[threadIdx.x + i * kept];
      }
    }
    left = kept;
  }
  return sum;
}

/// A block takes `width` elements of c, a power of two, and its threads divide the splits
/// of each among them.
template <class T>
__global__ void __launch_bounds__(threads) reduce_split_k(const __grid_constant__ Arguments args) {
  using Sum = Accumulator<T>;
  const unsigned width = 1U << args.width_bits;
  const unsigned depth = threads >> args.width_bits;
  const unsigned element = (blockIdx.x << args.width_bits) + (threadIdx.x & (width - 1));
  const bool is_inside = element < args.elements;
  unsigned matrix = element;
  const unsigned row = rematerialized(args.rows.take(matrix));
  const unsigned col = rematerialized(args.cols.take(matrix));
  const Sum* partial = static_cast<const Sum*>(args.partial_sums) + element;

  ptx::wait_for_earlier_kernels();
  Sum sum = 0;
#pragma unroll 1
  for (unsigned first = threadIdx.x >> args.width_bits; is_inside && first < args.k_splits;
       first += loads_in_flight * depth) {
    Sum terms[loads_in_flight];
#pragma unroll
    for (unsigned i = 0; i < loads_in_flight; ++i) {
      const unsigned k_split = first + i * depth;
      terms[i] = k_split < args.k_splits ? partial[k_split * args.elements] : 0;
    }
#pragma unroll
    for (const Sum term : terms) sum += term;
  }
  sum = add_threads(sum, width);
  if (threadIdx.x >= width || !is_inside) return;
  ColumnFragment<T, 1> fragment{
      start_of_c<T>(args.problem, matrix, row, col).corner, 0, 1, 1, {{sum}}};
  Epilogue<T>(args.epilogue).update_c(fragment, {row, col});
}

auto kernel_for(Type type) {
  return with_element_type(type, []<class T>(T) { return reduce_split_k<T>; });
}

}  // namespace

void launch_split_k_reduction(const GemmProblem& problem, int k_splits, const void* partial_sums,
                              const Device& device, cudaStream_t stream) {
  const unsigned depth = std::bit_ceil(ceil_div(static_cast<unsigned>(k_splits), loads_in_flight));
  const unsigned width = threads / std::min(depth, threads);
  const auto elements = static_cast<unsigned>(problem.m * problem.n * problem.batch.total);
  launch(kernel_for(problem.type),
         {ceil_div(elements, width), threads, 0, device.overlaps_launches}, stream,
         {problem, problem, Radix(problem.m), Radix(problem.n), elements,
          static_cast<unsigned>(k_splits), std::countr_zero(width), partial_sums});
}

std::vector<const void*> all_split_k_kernels() {
  std::vector<const void*> all;
  all.reserve(std::size(all_types));
  for (const Type type : all_types) all.push_back(reinterpret_cast<const void*>(kernel_for(type)));
  return all;
}

}  // namespace cliffless::cuda
