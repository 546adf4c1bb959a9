#include <cstdint>

#include "core/cuda/launch.hpp"
#include "measure/cuda/kernels.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::cuda {
namespace {

constexpr int threads = 256;

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void wait_at(Gate* gate) {
  constexpr std::uint64_t patience = 20'000'000;
  const std::uint64_t start = nanoseconds();
  while (gate->open == 0) {
    if (nanoseconds() - start > patience) {
      gate->timed_out = 1;
      return;
    }
  }
}

__global__ void nothing() {}

__global__ void copy(uint4* target, const uint4* source, std::size_t chunks) {
  const std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (index >= chunks) return;
  const uint4 chunk = source[index];
  if (target != nullptr) {
    target[index] = chunk;
  } else if (chunk.x == 0xfeedc0de) {
    __nanosleep(1);  // a use, without which the load would be dropped
  }
}

/// Each 16 bits get a random sign and fraction, and an exponent that suits every type.
__global__ void write_numbers(std::uint64_t* words, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x;
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  constexpr std::uint64_t each = 0x0001'0001'0001'0001;
  if (index < count) words[index] = ((bits ^ bits >> 29) & 0x83ff * each) | 0x3800 * each;
}

__global__ void write_pointers(char** array, std::size_t count, char* first, std::size_t apart) {
  const std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x;
  if (index < count) array[index] = first + index * apart;
}

constexpr int chains = 8;
constexpr int chain_length = 8192;

/// `sink` is null: it is there so that the sums count as used.
template <class T>
__global__ void fma_loop(T factor, T* sink) {
  T sums[chains];
  for (int i = 0; i < chains; ++i) sums[i] = threadIdx.x + i;
#pragma unroll 32
  for (int step = 0; step < chain_length; ++step) {
    for (T& sum : sums) sum = fma(sum, factor, T{1});
  }
  T total = 0;
  for (const T sum : sums) total += sum;
  if (total < 0) *sink = total;
}

}  // namespace

void launch_wait_at(Gate* gate, cudaStream_t stream) { launch(wait_at, {1, 1}, stream, gate); }

void launch_nothing(cudaStream_t stream) { launch(nothing, {1, 1}, stream); }

void launch_copy(void* target, const void* source, std::size_t bytes, cudaStream_t stream) {
  const std::size_t chunks = bytes / sizeof(uint4);
  launch(copy, {static_cast<std::int64_t>(ceil_div(chunks, threads)), threads}, stream,
         static_cast<uint4*>(target), static_cast<const uint4*>(source), chunks);
}

void launch_write_numbers(void* data, std::size_t bytes, cudaStream_t stream) {
  const std::size_t count = bytes / sizeof(std::uint64_t);
  launch(write_numbers, {static_cast<std::int64_t>(ceil_div(count, threads)), threads}, stream,
         static_cast<std::uint64_t*>(data), count);
}

void launch_write_pointers(char** array, std::size_t count, char* first, std::size_t apart,
                           cudaStream_t stream) {
  launch(write_pointers, {static_cast<std::int64_t>(ceil_div(count, threads)), threads}, stream,
         array, count, first, apart);
}

double launch_fma_loop(Type type, int multiprocessors, cudaStream_t stream) {
  const Grid grid{24 * multiprocessors, threads};  // whole waves of 4, 6 or 8 blocks
  if (type == Type::f32) {
    launch(fma_loop<float>, grid, stream, 0.7F, nullptr);
  } else {
    launch(fma_loop<double>, grid, stream, 0.7, nullptr);
  }
  return 2.0 * chains * chain_length * threads * static_cast<double>(grid.blocks);
}

}  // namespace cliffless::cuda
