// From each cuBLAS signature to a Call.
#pragma once

#include <type_traits>

#include "call.hpp"
#include "cliffless/cliffless.h"

namespace cliffless::dropin {

/// T is void for the functions that take their types as arguments.
template <class T, class Int>
class Readers {
  using Op = cublasOperation_t;
  using Stride = long long;

 public:
  static Call gemm_strided(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, Int k,
                           const T* alpha, const T* a, Int lda, Stride stride_a, const T* b,
                           Int ldb, Stride stride_b, const T* beta, T* c, Int ldc, Stride stride_c,
                           Int count) {
    const Shape shape{.m = m,
                      .n = n,
                      .k = k,
                      .count = count,
                      .ld = {lda, ldb, ldc},
                      .stride = {stride_a, stride_b, stride_c},
                      .batch = Batch::strided,
                      .type = std::is_same_v<T, float> ? CLIFFLESS_F32 : CLIFFLESS_F64,
                      .ops = {letter_of(op_a), letter_of(op_b)}};
    return {shape, handle, alpha, beta, a, b, c};
  }

  static Call gemm(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, Int k, const T* alpha,
                   const T* a, Int lda, const T* b, Int ldb, const T* beta, T* c, Int ldc) {
    return as(Batch::single, gemm_strided(handle, op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0,
                                          beta, c, ldc, 0, 1));
  }

  static Call gemm_pointers(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, Int k,
                            const T* alpha, const T* const* a, Int lda, const T* const* b, Int ldb,
                            const T* beta, T* const* c, Int ldc, Int count) {
    Call call = gemm_strided(handle, op_a, op_b, m, n, k, alpha, nullptr, lda, 0, nullptr, ldb, 0,
                             beta, nullptr, ldc, 0, count);
    call.a = static_cast<const void*>(a);
    call.b = static_cast<const void*>(b);
    call.c = static_cast<const void*>(c);
    return as(Batch::pointers, call);
  }

  static Call gemv(cublasHandle_t handle, Op op, Int m, Int n, const T* alpha, const T* a, Int lda,
                   const T* x, Int incx, const T* beta, T* y, Int incy) {
    return as(Operation::gemv,
              gemm(handle, op, CUBLAS_OP_N, m, n, 0, alpha, a, lda, x, incx, beta, y, incy));
  }

  static Call gemv_strided(cublasHandle_t handle, Op op, Int m, Int n, const T* alpha, const T* a,
                           Int lda, Stride stride_a, const T* x, Int incx, Stride stride_x,
                           const T* beta, T* y, Int incy, Stride stride_y, Int count) {
    return as(Operation::gemv,
              gemm_strided(handle, op, CUBLAS_OP_N, m, n, 0, alpha, a, lda, stride_a, x, incx,
                           stride_x, beta, y, incy, stride_y, count));
  }

  static Call gemv_pointers(cublasHandle_t handle, Op op, Int m, Int n, const T* alpha,
                            const T* const* a, Int lda, const T* const* x, Int incx, const T* beta,
                            T* const* y, Int incy, Int count) {
    return as(Operation::gemv, gemm_pointers(handle, op, CUBLAS_OP_N, m, n, 0, alpha, a, lda, x,
                                             incx, beta, y, incy, count));
  }

  static Call geam(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, const T* alpha,
                   const T* a, Int lda, const T* beta, const T* b, Int ldb, T* c, Int ldc) {
    return as(Operation::geam,
              gemm(handle, op_a, op_b, m, n, 0, alpha, a, lda, b, ldb, beta, c, ldc));
  }

  static Call gemm_ex(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, Int k, const T* alpha,
                      const T* a, cudaDataType type_a, Int lda, const T* b, cudaDataType type_b,
                      Int ldb, const T* beta, T* c, cudaDataType type_c, Int ldc,
                      cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    return typed({type_a, type_b, type_c}, compute, algorithm,
                 gemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));
  }

  static Call gemm_strided_ex(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, Int k,
                              const T* alpha, const T* a, cudaDataType type_a, Int lda,
                              Stride stride_a, const T* b, cudaDataType type_b, Int ldb,
                              Stride stride_b, const T* beta, T* c, cudaDataType type_c, Int ldc,
                              Stride stride_c, Int count, cublasComputeType_t compute,
                              cublasGemmAlgo_t algorithm) {
    return typed({type_a, type_b, type_c}, compute, algorithm,
                 gemm_strided(handle, op_a, op_b, m, n, k, alpha, a, lda, stride_a, b, ldb,
                              stride_b, beta, c, ldc, stride_c, count));
  }

  static Call gemm_pointers_ex(cublasHandle_t handle, Op op_a, Op op_b, Int m, Int n, Int k,
                               const T* alpha, const T* const* a, cudaDataType type_a, Int lda,
                               const T* const* b, cudaDataType type_b, Int ldb, const T* beta,
                               T* const* c, cudaDataType type_c, Int ldc, Int count,
                               cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
    return typed(
        {type_a, type_b, type_c}, compute, algorithm,
        gemm_pointers(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, count));
  }

 private:
  static char letter_of(Op op) {
    if (op == CUBLAS_OP_N) return 'N';
    return op == CUBLAS_OP_T || op == CUBLAS_OP_C ? 'T' : '?';
  }

  static Call as(Batch batch, Call call) {
    call.shape.batch = batch;
    return call;
  }

  static Call as(Operation operation, Call call) {
    call.shape.operation = operation;
    return call;
  }

  static std::uint8_t type_of(cudaDataType type) {
    switch (type) {
      case CUDA_R_32F: return CLIFFLESS_F32;
      case CUDA_R_64F: return CLIFFLESS_F64;
      case CUDA_R_16F: return CLIFFLESS_F16;
      case CUDA_R_16BF: return CLIFFLESS_BF16;
      default: return 0;
    }
  }

  static Call typed(std::array<cudaDataType, 3> types, cublasComputeType_t compute,
                    cublasGemmAlgo_t algorithm, Call call) {
    const auto [a, b, c] = types;
    call.shape.type = a == c && b == c ? type_of(c) : 0;
    // TF32 is allowed, not asked for.
    const bool sums_as_we_do =
        compute == (c == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) ||
        (c == CUDA_R_32F && compute == CUBLAS_COMPUTE_32F_FAST_TF32);
    call.has_usual_modes = sums_as_we_do && (algorithm == CUBLAS_GEMM_DEFAULT ||
                                             algorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP);
    call.shape.allows_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
    return call;
  }
};

}  // namespace cliffless::dropin
