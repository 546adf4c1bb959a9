#include <algorithm>
#include <bit>

#include "core/cuda/launch.hpp"
#include "device/ptx/grid_overlap.cuh"
#include "gemm/split_k/launch.hpp"
#include "gemm/split_k/sums.cuh"

namespace cliffless::cuda {
namespace {

constexpr unsigned threads = 512;
constexpr unsigned loads_in_flight = 8;

/// A block takes `width` elements of c, a power of two, and its threads divide the splits
/// of each among them.
template <class T>
__global__ void __launch_bounds__(threads)
    reduce_split_k(const __grid_constant__ GemmProblem problem,
                   const __grid_constant__ EpilogueArguments epilogue, unsigned k_splits,
                   unsigned width, const void* partial_sums) {
  __shared__ Accumulator<T> shared[threads];
  const auto rows = static_cast<unsigned>(problem.m);
  const auto per_matrix = static_cast<unsigned>(problem.m * problem.n);
  const auto elements = static_cast<unsigned>(per_matrix * problem.batch.total);
  const unsigned element = blockIdx.x * width + (threadIdx.x & (width - 1));
  const unsigned depth = threads / width;

  ptx::wait_for_earlier_kernels();
  Accumulator<T> sum = 0;
  for (unsigned first = threadIdx.x / width; element < elements && first < k_splits;
       first += loads_in_flight * depth) {
    Accumulator<T> terms[loads_in_flight];
#pragma unroll
    for (unsigned i = 0; i < loads_in_flight; ++i) {
      const unsigned k_split = first + i * depth;
      const auto* partial = static_cast<const Accumulator<T>*>(partial_sums);
      terms[i] = k_split < k_splits ? partial[k_split * elements + element] : 0;
    }
#pragma unroll
    for (const Accumulator<T> term : terms) sum += term;
  }
  for (unsigned half = threads / 2; half >= width; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) shared[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < half) sum += shared[threadIdx.x + half];
  }
  if (threadIdx.x >= width || element >= elements) return;
  const unsigned within = element % per_matrix;
  const Corner place{within % rows, within / rows};
  ColumnFragment<T, 1> fragment{
      start_of_c<T>(problem, element / per_matrix, place.row, place.col).corner, 0, 1, 1, {{sum}}};
  Epilogue<T>(epilogue).update_c(fragment, place);
}

auto kernel_for(Type type) {
  return with_element_type(type, []<class T>(T) { return reduce_split_k<T>; });
}

}  // namespace

void launch_split_k_reduction(const GemmProblem& problem, int k_splits, const void* partial_sums,
                              const Device& device, cudaStream_t stream) {
  const unsigned depth = std::bit_ceil(ceil_div(static_cast<unsigned>(k_splits), loads_in_flight));
  const unsigned width = threads / std::min(depth, threads);
  launch(kernel_for(problem.type),
         {ceil_div(problem.m * problem.n * problem.batch.total, width), threads, 0,
          device.overlaps_launches},
         stream, problem, problem, k_splits, width, partial_sums);
}

std::vector<const void*> all_split_k_kernels() {
  std::vector<const void*> all;
  all.reserve(std::size(all_types));
  for (const Type type : all_types) all.push_back(reinterpret_cast<const void*>(kernel_for(type)));
  return all;
}

}  // namespace cliffless::cuda
