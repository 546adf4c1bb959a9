// A cuBLAS handle, and the calls that the puzzles make on square, column-major matrices.
#pragma once

#include <cublas_v2.h>

#include "puzzle.hpp"

inline void check(cublasStatus_t status) {
  require(status == CUBLAS_STATUS_SUCCESS, cublasGetStatusString(status));
}

class Cublas {
 public:
  Cublas() { check(cublasCreate(&handle_)); }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() { cublasDestroy(handle_); }

  /// y = a·x
  void gemv(int n, const float* a, const float* x, float* y) const {
    check(cublasSgemv(handle_, CUBLAS_OP_N, n, n, &one, a, n, x, 1, &zero, y, 1));
  }

  /// c = a·op(b)
  void gemm(int n, const float* a, const float* b, float* c,
            cublasOperation_t op = CUBLAS_OP_N) const {
    check(cublasSgemm(handle_, CUBLAS_OP_N, op, n, n, n, &one, a, n, b, n, &zero, c, n));
  }

  /// The same for `count` matrices that follow each other. Those of b are `b_stride` apart, and
  /// their columns `ldb`.
  void gemm_batched(int n, int count, const float* a, const float* b, int ldb, int b_stride,
                    float* c, cublasOperation_t op = CUBLAS_OP_N) const {
    check(cublasSgemmStridedBatched(handle_, CUBLAS_OP_N, op, n, n, n, &one, a, n, n * n, b, ldb,
                                    b_stride, &zero, c, n, n * n, count));
  }

  /// out = inᵀ, where in has `rows` rows and `cols` columns.
  void transpose(int rows, int cols, const float* in, float* out) const {
    check(cublasSgeam(handle_, CUBLAS_OP_T, CUBLAS_OP_N, cols, rows, &one, in, rows, &zero, out,
                      cols, out, cols));
  }

 private:
  static constexpr float one = 1;
  static constexpr float zero = 0;
  cublasHandle_t handle_ = nullptr;
};
