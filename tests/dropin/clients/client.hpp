// What the client programs share. They use only the driver, so that the stand-in can serve them.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <vector>

inline void must(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "failed at %s:%u\n", place.file_name(), place.line());
  std::_Exit(1);
}

inline void use_first_device() {
  CUcontext context = nullptr;
  must(cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS &&
       cuCtxSetCurrent(context) == CUDA_SUCCESS);
}

/// It waits for no other, so work on a wrong stream would come late.
inline CUstream new_stream() {
  CUstream stream = nullptr;
  must(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS);
  return stream;
}

inline void copy(void* to, const void* from, std::size_t bytes, CUstream stream) {
  must(cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from), bytes,
                     stream) == CUDA_SUCCESS &&
       cuStreamSynchronize(stream) == CUDA_SUCCESS);
}

/// Never freed.
template <class T>
T* on_device(const std::vector<T>& values) {
  CUdeviceptr address = 0;
  must(cuMemAlloc(&address, values.size() * sizeof(T)) == CUDA_SUCCESS);
  copy(reinterpret_cast<void*>(address), static_cast<const void*>(values.data()),
       values.size() * sizeof(T), nullptr);
  return reinterpret_cast<T*>(address);
}

template <class T>
std::vector<T> on_host(const T* data, std::size_t count, CUstream stream = nullptr) {
  std::vector<T> values(count);
  copy(values.data(), data, count * sizeof(T), stream);
  return values;
}
