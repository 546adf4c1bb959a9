// Kernels to inspect, none of which is ever run. The first two have a fault each.
#include <cstdio>

extern "C" __global__ void __launch_bounds__(1024) spills(float* data, int rounds) {
  constexpr int count = 96;
  float live[count];
#pragma unroll
  for (int i = 0; i < count; ++i) live[i] = data[i * blockDim.x + threadIdx.x];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < count; ++i) live[i] = live[i] * live[(i + 7) % count] + 1;
  }
#pragma unroll
  for (int i = 0; i < count; ++i) data[i * blockDim.x + threadIdx.x] = live[i];
}

extern "C" __global__ void indexes_an_array(int* data, int length) {
  int counts[200] = {};
  for (int i = 0; i < length; ++i) ++counts[data[i] % 200];
  data[threadIdx.x] = counts[length % 200];
}

// These have stack frames too, for which their author is not to blame.
extern "C" __global__ void prints(const int* data) { printf("%d %d\n", data[0], data[1]); }
extern "C" __global__ void takes_a_sine(float* data) { *data = sinf(*data); }
extern "C" __global__ void rotates(float2* points, const float* angles) {
  const float2 point = points[threadIdx.x];
  const float angle = angles[threadIdx.x];
  points[threadIdx.x] = {point.x * cosf(angle) - point.y * sinf(angle),
                         point.x * sinf(angle) + point.y * cosf(angle)};
}
extern "C" __global__ void takes_a_cosine(double* data) { *data = cos(*data); }

namespace healthy {

template <class T, int length>
__global__ void reverses(T* data) {
  __shared__ T tile[length];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[length - 1 - threadIdx.x];
}

template __global__ void reverses<double, 5000>(double*);

}  // namespace healthy
