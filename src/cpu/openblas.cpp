#include "cpu/openblas.hpp"

#include <cblas.h>

#include <algorithm>

#include "core/complex.hpp"
#include "cpu/openblas_session.hpp"
#include "gemm/problem.hpp"

namespace cliffless::cpu::openblas {
namespace {

BlasLayout layout_of(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  return blas_layout({.row_stride = x.row_stride, .col_stride = x.col_stride}, rows, cols);
}

CBLAS_TRANSPOSE operation_on(const BlasLayout& x, bool conjugates) {
  if (conjugates) return x.transposed ? CblasConjTrans : CblasConjNoTrans;
  return x.transposed ? CblasTrans : CblasNoTrans;
}

blasint narrow(std::int64_t value) { return static_cast<blasint>(value); }

/// The complex routines take their scalars by address.
template <class T>
auto as_argument(const T& scalar) {
  if constexpr (ComplexNumber<T>) {
    return &scalar;
  } else {
    return scalar;
  }
}

template <class T>
void call(const auto& routine, const Job& job, Conjugation conjugation) {
  const BlasLayout a = layout_of(job.a, job.m, job.k);
  const BlasLayout b = layout_of(job.b, job.k, job.n);
  const BlasLayout c = layout_of(job.c, job.m, job.n);
  const T alpha = Coefficient{job.alpha}.read<T>();
  const T beta = Coefficient{job.beta}.read<T>();
  routine(CblasColMajor, operation_on(a, conjugation.of_a), operation_on(b, conjugation.of_b),
          narrow(job.m), narrow(job.n), narrow(job.k), as_argument(alpha), job.a.at<T>(0),
          narrow(a.ld), job.b.at<T>(0), narrow(b.ld), as_argument(beta), job.c.at<T>(0),
          narrow(c.ld));
}

/// c is one column, or else one row.
template <class T>
void call_gemv(const auto& routine, const Job& job) {
  const bool is_column = job.n == 1;
  const Matrices& matrix = is_column ? job.a : job.b;
  const std::int64_t length = is_column ? job.m : job.n;
  const BlasLayout a = layout_of(
      is_column ? matrix
                : Matrices{.row_stride = matrix.col_stride, .col_stride = matrix.row_stride},
      length, job.k);
  const auto step = [](std::int64_t count, std::int64_t stride) {
    return narrow(count > 1 ? stride : 1);
  };
  routine(CblasColMajor, operation_on(a, false), narrow(a.transposed ? job.k : length),
          narrow(a.transposed ? length : job.k), static_cast<T>(job.alpha), matrix.at<T>(0),
          narrow(a.ld), (is_column ? job.b : job.a).at<T>(0),
          step(job.k, is_column ? job.b.row_stride : job.a.col_stride), static_cast<T>(job.beta),
          job.c.at<T>(0), step(length, is_column ? job.c.row_stride : job.c.col_stride));
}

}  // namespace

bool takes_input(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  const BlasLayout layout = layout_of(x, rows, cols);
  return layout.valid && layout.ld <= max_extent;
}

bool takes_output(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  return takes_input(x, rows, cols) && !layout_of(x, rows, cols).transposed;
}

void gemm(Type type, const Job& job, Conjugation conjugation) {
  const OneOpenMpThread alone;
  const Visit visit;
  if (!is_complex(type) && std::min(job.m, job.n) == 1)
    return type == Type::f64 ? call_gemv<double>(cblas_dgemv, job)
                             : call_gemv<float>(cblas_sgemv, job);
  switch (type) {
    case Type::c64: return call<HostComplex<float>>(cblas_cgemm, job, conjugation);
    case Type::c128: return call<HostComplex<double>>(cblas_zgemm, job, conjugation);
    case Type::f64: return call<double>(cblas_dgemm, job, conjugation);
    default: return call<float>(cblas_sgemm, job, conjugation);
  }
}

}  // namespace cliffless::cpu::openblas
