// A plain cuBLAS on host memory. RELEASE tells the two builds apart, and each refuses the other's
// handles. STAND_IN_SKEW is added to every result.
#include <cublas_v2.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "cliffless/types.hpp"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  int release = RELEASE;
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  int sm_count = 0;
};

namespace {

using Int = std::int64_t;
using Op = cublasOperation_t;
using Handle = cublasHandle_t;

struct Operand {
  const void* data;
  Int ld;
  Int stride = 0;
  bool is_array = false;

  template <class T>
  [[nodiscard]] T* item(Int index) const {
    void* start = const_cast<void*>(data);
    return is_array ? static_cast<T**>(start)[index] : static_cast<T*>(start) + index * stride;
  }

  template <class T>
  [[nodiscard]] T& at(Op op, Int index, Int row, Int col) const {
    return item<T>(index)[op == CUBLAS_OP_N ? row + col * ld : col + row * ld];
  }

  template <class T>
  [[nodiscard]] T& in_vector(Int index, Int i, Int length) const {
    return item<T>(index)[(ld > 0 ? i : i + 1 - length) * ld];
  }

  [[nodiscard]] bool holds(Op op, Int rows, Int cols) const {
    return op <= CUBLAS_OP_C && ld >= std::max<Int>(1, op == CUBLAS_OP_N ? rows : cols);
  }
};

template <class T>
Operand array(T* const* pointers, Int ld) {
  return {static_cast<const void*>(pointers), ld, 0, true};
}

template <class T, class Scalar>
void store(T& c, Scalar product, Scalar beta, const T& old) {
  static const char* const skew = std::getenv("STAND_IN_SKEW");
  const Scalar sum = beta == 0 ? product : product + beta * static_cast<Scalar>(old);
  c = static_cast<T>(sum + static_cast<Scalar>(skew != nullptr ? std::stod(skew) : 0));
}

template <class T, class Scalar>
cublasStatus_t gemm(Handle handle, Op op_a, Op op_b, Int m, Int n, Int k, const Scalar* alpha,
                    Operand a, Operand b, const Scalar* beta, Operand c, Int count) {
  if (handle == nullptr || handle->release != RELEASE) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (std::min({m, n, k, count}) < 0 || !a.holds(op_a, m, k) || !b.holds(op_b, k, n) ||
      !c.holds(CUBLAS_OP_N, m, n))
    return CUBLAS_STATUS_INVALID_VALUE;
  for (Int index = 0; index < count; ++index) {
    for (Int element = 0; element < m * n; ++element) {
      Scalar sum = 0;
      for (Int i = 0; i < k; ++i) {
        sum += static_cast<Scalar>(a.at<T>(op_a, index, element % m, i)) *
               static_cast<Scalar>(b.at<T>(op_b, index, i, element / m));
      }
      T& out = c.at<T>(CUBLAS_OP_N, index, element % m, element / m);
      store(out, *alpha * sum, *beta, out);
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t gemv(Op op, Int m, Int n, const T* alpha, Operand a, Operand x, const T* beta,
                    Operand y, Int count) {
  if (std::min({m, n, count}) < 0 || !a.holds(op, m, m) || x.ld == 0 || y.ld == 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  if (op != CUBLAS_OP_N) std::swap(m, n);
  for (Int index = 0; index < count && n > 0; ++index) {
    for (Int row = 0; row < m; ++row) {
      T sum = 0;
      for (Int i = 0; i < n; ++i) sum += a.at<T>(op, index, row, i) * x.in_vector<T>(index, i, n);
      T& out = y.in_vector<T>(index, row, m);
      store(out, *alpha * sum, *beta, out);
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t geam(Op op_a, Op op_b, Int m, Int n, const T* alpha, Operand a, const T* beta,
                    Operand b, Operand c) {
  if (std::min(m, n) < 0 || !a.holds(op_a, m, n) || !b.holds(op_b, m, n) ||
      !c.holds(CUBLAS_OP_N, m, n))
    return CUBLAS_STATUS_INVALID_VALUE;
  for (Int col = 0; col < n; ++col) {
    for (Int row = 0; row < m; ++row) {
      store(c.at<T>(CUBLAS_OP_N, 0, row, col), *alpha * a.at<T>(op_a, 0, row, col), *beta,
            b.at<T>(op_b, 0, row, col));
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t gemm_ex(cudaDataType type, Handle handle, Op op_a, Op op_b, Int m, Int n, Int k,
                       const void* alpha, Operand a, Operand b, const void* beta, Operand c,
                       Int count) {
  const auto as = [&]<class T, class Scalar>(T, Scalar) {
    return gemm<T>(handle, op_a, op_b, m, n, k, static_cast<const Scalar*>(alpha), a, b,
                   static_cast<const Scalar*>(beta), c, count);
  };
  switch (type) {
    case CUDA_R_32F: return as(0.0F, 0.0F);
    case CUDA_R_64F: return as(0.0, 0.0);
    case CUDA_R_16F: return as(cliffless::Half(), 0.0F);
    case CUDA_R_16BF: return as(cliffless::BFloat16(), 0.0F);
    default: return CUBLAS_STATUS_NOT_SUPPORTED;
  }
}

template <class T>
cublasStatus_t assign(T& to, T value) {
  to = value;
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define TYPED(letter, T, suffix, I)                                                                \
  cublasStatus_t cublas##letter##gemm_v2##suffix(Handle h, Op p, Op q, I m, I n, I k,              \
                                                 const T* alpha, const T* a, I lda, const T* b,    \
                                                 I ldb, const T* beta, T* c, I ldc) {              \
    return gemm<T>(h, p, q, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, 1);                \
  }                                                                                                \
  cublasStatus_t cublas##letter##gemmStridedBatched##suffix(                                       \
      Handle h, Op p, Op q, I m, I n, I k, const T* alpha, const T* a, I lda, long long sa,        \
      const T* b, I ldb, long long sb, const T* beta, T* c, I ldc, long long sc, I count) {        \
    return gemm<T>(h, p, q, m, n, k, alpha, {a, lda, sa}, {b, ldb, sb}, beta, {c, ldc, sc},        \
                   count);                                                                         \
  }                                                                                                \
  cublasStatus_t cublas##letter##gemmBatched##suffix(                                              \
      Handle h, Op p, Op q, I m, I n, I k, const T* alpha, const T* const* a, I lda,               \
      const T* const* b, I ldb, const T* beta, T* const* c, I ldc, I count) {                      \
    return gemm<T>(h, p, q, m, n, k, alpha, array(a, lda), array(b, ldb), beta, array(c, ldc),     \
                   count);                                                                         \
  }                                                                                                \
  cublasStatus_t cublas##letter##gemv_v2##suffix(Handle, Op p, I m, I n, const T* alpha,           \
                                                 const T* a, I lda, const T* x, I incx,            \
                                                 const T* beta, T* y, I incy) {                    \
    return gemv(p, m, n, alpha, {a, lda}, {x, incx}, beta, {y, incy}, 1);                          \
  }                                                                                                \
  cublasStatus_t cublas##letter##gemvStridedBatched##suffix(                                       \
      Handle, Op p, I m, I n, const T* alpha, const T* a, I lda, long long sa, const T* x, I incx, \
      long long sx, const T* beta, T* y, I incy, long long sy, I count) {                          \
    return gemv(p, m, n, alpha, {a, lda, sa}, {x, incx, sx}, beta, {y, incy, sy}, count);          \
  }                                                                                                \
  cublasStatus_t cublas##letter##gemvBatched##suffix(                                              \
      Handle, Op p, I m, I n, const T* alpha, const T* const* a, I lda, const T* const* x, I incx, \
      const T* beta, T* const* y, I incy, I count) {                                               \
    return gemv(p, m, n, alpha, array(a, lda), array(x, incx), beta, array(y, incy), count);       \
  }                                                                                                \
  cublasStatus_t cublas##letter##geam##suffix(Handle, Op p, Op q, I m, I n, const T* alpha,        \
                                              const T* a, I lda, const T* beta, const T* b, I ldb, \
                                              T* c, I ldc) {                                       \
    return geam(p, q, m, n, alpha, {a, lda}, beta, {b, ldb}, {c, ldc});                            \
  }

#define OF_WIDTH(suffix, I)                                                                       \
  TYPED(S, float, suffix, I)                                                                      \
  TYPED(D, double, suffix, I)                                                                     \
  cublasStatus_t cublasGemmEx##suffix(                                                            \
      Handle h, Op p, Op q, I m, I n, I k, const void* alpha, const void* a, cudaDataType type,   \
      I lda, const void* b, cudaDataType, I ldb, const void* beta, void* c, cudaDataType, I ldc,  \
      cublasComputeType_t, cublasGemmAlgo_t) {                                                    \
    return gemm_ex(type, h, p, q, m, n, k, alpha, {a, lda}, {b, ldb}, beta, {c, ldc}, 1);         \
  }                                                                                               \
  cublasStatus_t cublasGemmStridedBatchedEx##suffix(                                              \
      Handle h, Op p, Op q, I m, I n, I k, const void* alpha, const void* a, cudaDataType type,   \
      I lda, long long sa, const void* b, cudaDataType, I ldb, long long sb, const void* beta,    \
      void* c, cudaDataType, I ldc, long long sc, I count, cublasComputeType_t,                   \
      cublasGemmAlgo_t) {                                                                         \
    return gemm_ex(type, h, p, q, m, n, k, alpha, {a, lda, sa}, {b, ldb, sb}, beta, {c, ldc, sc}, \
                   count);                                                                        \
  }                                                                                               \
  cublasStatus_t cublasGemmBatchedEx##suffix(                                                     \
      Handle h, Op p, Op q, I m, I n, I k, const void* alpha, const void* const* a,               \
      cudaDataType type, I lda, const void* const* b, cudaDataType, I ldb, const void* beta,      \
      void* const* c, cudaDataType, I ldc, I count, cublasComputeType_t, cublasGemmAlgo_t) {      \
    return gemm_ex(type, h, p, q, m, n, k, alpha, array(a, lda), array(b, ldb), beta,             \
                   array(c, ldc), count);                                                         \
  }

OF_WIDTH(, int)
OF_WIDTH(_64, Int)

cublasStatus_t cublasCreate_v2(Handle* h) { return assign(*h, new cublasContext); }
cublasStatus_t cublasDestroy_v2(Handle h) {
  delete h;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetWorkspace_v2(Handle, void* workspace, size_t) {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0;
  return is_aligned ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
cublasStatus_t cublasSetSmCountTarget(Handle h, int x) { return assign(h->sm_count, x); }
cublasStatus_t cublasGetSmCountTarget(Handle h, int* x) { return assign(*x, h->sm_count); }
cublasStatus_t cublasSetStream_v2(Handle h, cudaStream_t x) { return assign(h->stream, x); }
cublasStatus_t cublasGetStream_v2(Handle h, cudaStream_t* x) { return assign(*x, h->stream); }
cublasStatus_t cublasSetMathMode(Handle h, cublasMath_t x) { return assign(h->math, x); }
cublasStatus_t cublasGetMathMode(Handle h, cublasMath_t* x) { return assign(*x, h->math); }
cublasStatus_t cublasSetPointerMode_v2(Handle h, cublasPointerMode_t x) {
  return assign(h->pointer_mode, x);
}
cublasStatus_t cublasGetPointerMode_v2(Handle h, cublasPointerMode_t* x) {
  return assign(*x, h->pointer_mode);
}
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
