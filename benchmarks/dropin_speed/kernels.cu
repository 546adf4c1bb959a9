#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "dropin_speed/kernels.hpp"
#include "support/cuda.hpp"

namespace cliffless::speed {
namespace {

constexpr int threads = 256;

__device__ std::int64_t thread_index() { return std::int64_t{blockIdx.x} * threads + threadIdx.x; }

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void wait_kernel(Mailbox* mailbox) {
  constexpr std::uint64_t patience = 10'000'000;
  const std::uint64_t start = nanoseconds();
  while (mailbox->is_open == 0) {
    if (nanoseconds() - start > patience) {
      mailbox->timed_out = 1;
      return;
    }
  }
}

template <class T>
__global__ void fill_kernel(T* data, std::int64_t count) {
  for (std::int64_t i = thread_index(); i < count; i += std::int64_t{gridDim.x} * threads) {
    auto bits = static_cast<std::uint32_t>(i + 1) * 0x9e3779b9U;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    data[i] = static_cast<T>(static_cast<float>(static_cast<std::int32_t>(bits)) * 0x1p-31F);
  }
}

template <class T>
__global__ void gather_kernel(const T* data, Mailbox* mailbox) {
  using Wide = std::conditional_t<sizeof(T) == 2, float, T>;
  mailbox->values[thread_index()] = static_cast<Wide>(data[mailbox->places[thread_index()]]);
}

__global__ void copy_kernel(uint4* target, const uint4* source, std::int64_t chunks) {
  if (thread_index() >= chunks) return;
  const uint4 chunk = source[thread_index()];
  if (target != nullptr) {
    target[thread_index()] = chunk;
  } else if (chunk.x == 0xfeedc0de) {
    __nanosleep(1);  // a use, without which the load would be dropped
  }
}

template <class Launch>
void launch_for(Type type, const Launch& launch) {
  if (type == Type::f32) launch(float{});
  if (type == Type::f64) launch(double{});
  if (type == Type::f16) launch(__half{});
  if (type == Type::bf16) launch(__nv_bfloat16{});
  test::must(cudaGetLastError());
}

}  // namespace

void wait_at_gate(Mailbox* mailbox, cudaStream_t stream) {
  wait_kernel<<<1, 1, 0, stream>>>(mailbox);
  test::must(cudaGetLastError());
}

void fill(Type type, void* data, std::int64_t bytes, cudaStream_t stream) {
  launch_for(type, [&]<class T>(T) {
    fill_kernel<<<4096, threads, 0, stream>>>(static_cast<T*>(data), bytes / size_of(type));
  });
}

void gather(Type type, const void* data, Mailbox* mailbox, cudaStream_t stream) {
  constexpr int blocks = sampled_elements / threads;
  launch_for(type, [&]<class T>(T) {
    gather_kernel<<<blocks, threads, 0, stream>>>(static_cast<const T*>(data), mailbox);
  });
}

void copy(void* target, const void* source, std::int64_t bytes, cudaStream_t stream) {
  const std::int64_t chunks = bytes / 16;
  const auto blocks = static_cast<unsigned>((chunks + threads - 1) / threads);
  copy_kernel<<<blocks, threads, 0, stream>>>(static_cast<uint4*>(target),
                                              static_cast<const uint4*>(source), chunks);
  test::must(cudaGetLastError());
}

}  // namespace cliffless::speed
