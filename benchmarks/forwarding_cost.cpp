// Under `cliffless run`, prints a line for a call that the drop-in forwards, one for a call that it
// serves, and one for a cublasLtMatmul that it forwards. Each has the host's seconds through the
// drop-in, and then straight into the library.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "dropin/clients/matmul.hpp"

namespace {

constexpr int forwarded_side = 1024;
constexpr int served_side = 16;
constexpr int rounds = 200;
constexpr int calls_a_round = 100;  // too few to fill the queue of launches

/// The drop-in leaves dlvsym alone.
template <class Function>
Function own_function(const std::string& library, const char* name) {
  const std::string file = library + ".so." + std::to_string(CUBLAS_VER_MAJOR);
  return reinterpret_cast<Function>(
      dlvsym(dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD), name, file.c_str()));
}

template <class Call, class Function>
double seconds_a_call(const Call& call, Function function) {
  bool has_failed = false;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls_a_round; ++i) has_failed |= call(function) != CUBLAS_STATUS_SUCCESS;
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (cudaDeviceSynchronize() != cudaSuccess || has_failed)
    throw std::runtime_error("a product failed");
  return taken.count() / calls_a_round;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Call, class Function>
void print_line(const Call& call, Function stand_in, Function original) {
  if (stand_in == original) throw std::runtime_error("run this under `cliffless run`");
  std::vector<double> ours;
  std::vector<double> direct;
  for (int round = 0; round < rounds; ++round) {
    ours.push_back(seconds_a_call(call, stand_in));
    direct.push_back(seconds_a_call(call, original));
  }
  std::printf("%g %g\n", median(ours), median(direct));
}

}  // namespace

int main() try {
  cublasHandle_t handle = nullptr;
  double* a = nullptr;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS ||
      cudaMalloc(&a, sizeof(double) * 2 * forwarded_side * forwarded_side) != cudaSuccess)
    throw std::runtime_error("there is no usable GPU");
  double* c = a + forwarded_side * forwarded_side;
  const double one = 1;
  const double zero = 0;

  using Dgemm = decltype(&cublasDgemm_v2);
  for (const int side : {forwarded_side, served_side}) {
    const auto multiply = [&](Dgemm dgemm) {
      return dgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, a, side, a, side,
                   &zero, c, side);
    };
    print_line(multiply, &cublasDgemm_v2, own_function<Dgemm>("libcublas", "cublasDgemm_v2"));
  }

  using Matmul = decltype(&cublasLtMatmul);
  const Descriptors layer(LT_FUNCTIONS(LINKED), CUDA_R_16F, forwarded_side, forwarded_side,
                          forwarded_side);
  layer.set_epilogue(CUBLASLT_EPILOGUE_BIAS, a);
  const float alpha = 1;
  const float beta = 0;
  const auto multiply = [&](Matmul matmul) {
    return layer.call(matmul,
                      {reinterpret_cast<cublasLtHandle_t>(handle), &alpha, a, a, &beta, c, c});
  };
  print_line(multiply, &cublasLtMatmul, own_function<Matmul>("libcublasLt", "cublasLtMatmul"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "forwarding_cost: %s\n", error.what());
  return 1;
}
