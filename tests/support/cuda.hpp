// The tests' own copy of the CUDA runtime, as any caller of the library would have.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace cliffless::test {

inline void must(cudaError_t status, int line = __builtin_LINE(),
                 const char* file = __builtin_FILE()) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(file) + ':' + std::to_string(line) + ": " +
                           cudaGetErrorString(status));
}

using OwnedStream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

/// A stream that does not wait for the default one.
inline OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

}  // namespace cliffless::test
