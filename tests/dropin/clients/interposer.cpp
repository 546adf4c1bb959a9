// Somebody else's preloaded library, which prints the side of each product that passes through.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdio>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const float* alpha, const float* a, int lda,
                              const float* b, int ldb, const float* beta, float* c, int ldc) {
  std::printf("[%d]", m);
  const auto next = reinterpret_cast<decltype(&cublasSgemm_v2)>(dlsym(RTLD_NEXT, "cublasSgemm_v2"));
  return next(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
