// Small programs for `cliffless explain` to judge.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace specimens {

/// One with a flaw is named for its finding. One without ignores its argument.
struct Specimen {
  std::string_view name;
  void (*run)(bool is_flawed);
};

/// Null if there is none of this name.
const Specimen* kernel_specimen(std::string_view name);

/// built_badly.cu, compiled with -G and as PTX alone.
void scale_in_debug_build(float* data, int count);
void scale_from_ptx(float* data, int count);

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

/// Zeros, which last until the program ends.
template <class T = float>
T* device_array(std::size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  check(cudaMemset(data, 0, count * sizeof(T)));
  return data;
}

template <class Work>
void repeat(int times, const Work& work) {
  for (int i = 0; i < times; ++i) work();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace specimens
