// What the calls with operands in host memory share.
#pragma once

#include "core/cuda/check.hpp"
#include "core/cuda/scratch.hpp"
#include "modular/problem.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {

/// Between host and device memory, either way.
inline void copy_numbers(const ModularOutput& to, const ModularInput& from, std::int64_t count,
                         cudaStream_t stream) {
  constexpr std::size_t limb = sizeof *to.data;
  const std::size_t bytes = limb * from.limbs;
  if (count == 0 || bytes == 0) return;
  const bool is_dense = count == 1 || (to.stride == from.limbs && from.stride == from.limbs);
  check(is_dense ? cudaMemcpyAsync(to.data, from.data, count * bytes, cudaMemcpyDefault, stream)
                 : cudaMemcpy2DAsync(to.data, limb * to.stride, from.data, limb * from.stride,
                                     bytes, count, cudaMemcpyDefault, stream),
        "copy numbers between the host and the GPU");
}

/// Sends `count` numbers to the start of `buffer`, which moves past them.
inline ModularInput send_numbers(const ModularInput& from, std::int64_t count,
                                 std::uint32_t*& buffer, cudaStream_t stream) {
  const ModularOutput copy{buffer, from.limbs, from.is_shared() ? 0 : from.limbs};
  copy_numbers(copy, from, count, stream);
  buffer += count * from.limbs;
  return copy.as_input();
}

template <class T>
void copy_and_wait(T* to, const T* from, std::size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream),
        "copy between the host and the GPU");
  check(cudaStreamSynchronize(stream), "wait for the stream");
}

/// Earlier work may be writing the host's operands.
inline void wait_to_read_host_memory(cudaStream_t stream) {
  if (is_captured(stream))
    refuse("an operand is in host memory, so the call cannot be captured in a graph");
  check(cudaStreamSynchronize(stream), "wait for the stream");
}

}  // namespace cliffless::cuda
