// Under `cliffless run`, prints a line for a call that the drop-in forwards and one for a call that
// it serves. Each has the host's seconds through the drop-in, and then straight into cuBLAS.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

using Sgemm = decltype(&cublasSgemm_v2);

constexpr int forwarded_side = 1024;
constexpr int served_side = 16;
constexpr int rounds = 200;
constexpr int calls_a_round = 100;  // too few to fill the queue of launches

/// The drop-in leaves dlvsym alone.
Sgemm own_function_of_cublas() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Sgemm>(dlvsym(library, "cublasSgemm_v2", name.c_str()));
}

double seconds_a_call(Sgemm sgemm, cublasHandle_t handle, float* data, int side) {
  const float one = 1;
  const float zero = 0;
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls_a_round; ++call) {
    sgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, data, side, data, side, &zero,
          data + side * side, side);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return taken.count() / calls_a_round;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

int fail(const char* cause) {
  std::fprintf(stderr, "forwarding_cost: %s\n", cause);
  return 1;
}

}  // namespace

int main() {
  const Sgemm original = own_function_of_cublas();
  if (original == cublasSgemm_v2) return fail("run this under `cliffless run`");
  cublasHandle_t handle = nullptr;
  float* data = nullptr;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS ||
      cudaMalloc(&data, sizeof(float) * 2 * forwarded_side * forwarded_side) != cudaSuccess)
    return fail("there is no usable GPU");

  for (const int side : {forwarded_side, served_side}) {
    std::vector<double> ours;
    std::vector<double> direct;
    for (int round = 0; round < rounds; ++round) {
      ours.push_back(seconds_a_call(cublasSgemm_v2, handle, data, side));
      direct.push_back(seconds_a_call(original, handle, data, side));
    }
    if (cudaDeviceSynchronize() != cudaSuccess) return fail("a product failed");
    std::printf("%g %g\n", median(ours), median(direct));
  }
}
