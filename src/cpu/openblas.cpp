#include "cpu/openblas.hpp"

#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <mutex>
#include <string_view>

#include "plan/problem.hpp"

namespace cliffless::cpu::openblas {
namespace {

BlasLayout layout_of(const Matrices& x, std::int64_t rows, std::int64_t cols) {
  return blas_layout({.row_stride = x.row_stride, .col_stride = x.col_stride}, rows, cols);
}

/// OpenBLAS has two buffers for each thread that it was built for, and its own threads may hold
/// half of them. Past that it prints, and then it ends the program.
int max_callers() {
  if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) return 1;  // may be built without locks
  constexpr std::string_view key = "MAX_THREADS=";
  const std::string_view config = openblas_get_config();
  int callers = 24;  // no build has fewer than 50 buffers
  if (const auto found = config.find(key); found != std::string_view::npos) {
    std::from_chars(config.data() + found + key.size(), config.data() + config.size(), callers);
  }
  return std::max(callers, 1);
}

/// What all sessions of the process share.
struct Callers {
  const int limit = max_callers();
  /// The pthread build has one thread count for the whole process. It is 1 while sessions last.
  const bool has_global_count = openblas_get_parallel() == OPENBLAS_THREAD;
  std::mutex mutex;
  std::condition_variable left;
  int present = 0;
  int programs_count = 1;
};

Callers& callers() {
  static Callers instance;
  return instance;
}

/// The OpenMP build follows OpenMP's thread count, of which each thread has its own.
class OneOpenMpThread {
 public:
  OneOpenMpThread() { omp_set_num_threads(1); }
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

Session::Session(int wanted_threads) {
  Callers& all = callers();
  std::unique_lock lock(all.mutex);
  all.left.wait(lock, [&] { return all.present < all.limit; });
  if (all.present == 0 && all.has_global_count) {
    all.programs_count = openblas_get_num_threads();
    if (all.programs_count != 1) openblas_set_num_threads(1);
  }
  threads_ = std::min(wanted_threads, all.limit - all.present);
  all.present += threads_;
}

Session::~Session() {
  Callers& all = callers();
  const std::scoped_lock lock(all.mutex);
  all.present -= threads_;
  // A count that is no longer 1 is the program's newer choice.
  if (all.present == 0 && all.programs_count != 1 && openblas_get_num_threads() == 1) {
    openblas_set_num_threads(all.programs_count);
  }
  all.left.notify_all();
}

void gemm(Type type, const Job& job) {
  const OneOpenMpThread alone;
  if (type == Type::f64) {
    call<double>(cblas_dgemm, job);
  } else {
    call<float>(cblas_sgemm, job);
  }
}

}  // namespace cliffless::cpu::openblas
