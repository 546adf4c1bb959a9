#include "cpu/openblas.hpp"

#include <cblas.h>
#include <omp.h>

#include <new>

#include "cpu/openblas_session.hpp"
#include "gemm/problem.hpp"

namespace cliffless::cpu::openblas {
namespace {

BlasLayout layout_of(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  return blas_layout({.row_stride = x.row_stride, .col_stride = x.col_stride}, rows, cols);
}

/// The OpenMP build follows OpenMP's thread count, of which each thread has its own.
class OneOpenMpThread {
 public:
  OneOpenMpThread() {
    // libgomp allocates when a thread first sets its count, and exits if it cannot. This throws.
    ::operator delete(::operator new(4096));
    omp_set_num_threads(1);
  }
  ~OneOpenMpThread() { omp_set_num_threads(programs_count_); }
  OneOpenMpThread(const OneOpenMpThread&) = delete;
  OneOpenMpThread& operator=(const OneOpenMpThread&) = delete;

 private:
  int programs_count_ = omp_get_max_threads();
};

template <class Real>
void call(const auto& routine, const Job& job) {
  const BlasLayout a = layout_of(job.a, job.m, job.k);
  const BlasLayout b = layout_of(job.b, job.k, job.n);
  const BlasLayout c = layout_of(job.c, job.m, job.n);
  const auto op = [](const BlasLayout& x) { return x.transposed ? CblasTrans : CblasNoTrans; };
  const auto narrow = [](std::int64_t value) { return static_cast<blasint>(value); };
  routine(CblasColMajor, op(a), op(b), narrow(job.m), narrow(job.n), narrow(job.k),
          static_cast<Real>(job.alpha), job.a.at<Real>(0), narrow(a.ld), job.b.at<Real>(0),
          narrow(b.ld), static_cast<Real>(job.beta), job.c.at<Real>(0), narrow(c.ld));
}

}  // namespace

bool takes_input(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  const BlasLayout layout = layout_of(x, rows, cols);
  return layout.valid && layout.ld <= max_extent;
}

bool takes_output(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  return takes_input(x, rows, cols) && !layout_of(x, rows, cols).transposed;
}

void gemm(Type type, const Job& job) {
  const OneOpenMpThread alone;
  const Visit visit;
  if (type == Type::f64) {
    call<double>(cblas_dgemm, job);
  } else {
    call<float>(cblas_sgemm, job);
  }
}

}  // namespace cliffless::cpu::openblas
