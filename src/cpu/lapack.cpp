#include "cpu/lapack.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "cpu/lapack_routines.hpp"
#include "cpu/openblas_session.hpp"
#include "linalg/by_thread.hpp"
#include "linalg/steps.hpp"

static_assert(std::is_same_v<blasint, std::int32_t>, "pivots have 32 bits");

namespace cliffless::cpu {
namespace {

/// Of the routines for f32, f64, c64 and c128.
template <class T, class... Routines>
auto routine_for(Routines*... routines) {
  constexpr int index = 2 * int{ComplexNumber<T>} + int{sizeof(linalg::RealOf<T>) == 8};
  return std::get<index>(std::tuple(routines...));
}

struct Call {
  openblas::OneOpenMpThread alone;
  openblas::Visit visit;
};

}  // namespace

template <class T>
Lapack<T>::Lapack(const linalg::Problem& problem)
    : a(problem.side * problem.side),
      b(problem.side * std::min(problem.right_hand_sides, most_columns)),
      pivots(problem.side),
      values(problem.side),
      side_(static_cast<std::int32_t>(problem.side)) {
  if (problem.operation != linalg::Operation::eigh) return;
  // LAPACK's least sizes, and more for the blocks of its reduction to tridiagonal form.
  const std::int64_t n = problem.side;
  const std::int64_t square = problem.result.data != nullptr ? n * n : 0;
  work_.resize(1 + 70 * n + (ComplexNumber<T> ? 1 : 2) * square);
  real_work_.resize(ComplexNumber<T> ? 1 + 5 * n + 2 * square : 0);
  integer_work_.resize(3 + 5 * n);
}

template <class T>
int Lapack<T>::cholesky() {
  const Call call;
  int info = 0;
  routine_for<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_)("L", &side_, a.data(), &side_, &info, 1);
  return linalg::with_nan_as_failure(info, side_, linalg::Dense<T>{a.data(), side_});
}

template <class T>
bool Lapack<T>::has_reciprocal_out_of_range() const {
  constexpr Real least = std::numeric_limits<Real>::min();
  for (int k = 0; k < side_; ++k) {
    const Real magnitude = linalg::sum_of_magnitudes(a[k + k * side()]);
    if ((magnitude > 0 && magnitude < least) || magnitude > 1 / least) return true;
  }
  return false;
}

template <class T>
int Lapack<T>::lu(const std::function<void()>& load_again) {
  const Call call;
  int info = 0;
  routine_for<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&side_, &side_, a.data(), &side_,
                                                     pivots.data(), &info);
  if (!has_reciprocal_out_of_range()) return info;
  load_again();
  return linalg::lu_in_place(side_, a.data(), pivots.data());
}

template <class T>
void Lapack<T>::substitute_by_loops(linalg::Triangle triangle, std::int64_t columns) {
  const std::int64_t n = side();
  const auto element = [&](std::int64_t i, std::int64_t k) {
    return triangle.is_adjoint ? linalg::conjugate(a[k + i * n]) : a[i + k * n];
  };
  for (std::int64_t step = 0; step < n; ++step) {
    const std::int64_t k = triangle.is_upper ? n - 1 - step : step;
    const linalg::DivisionBy<T> divide(element(k, k));
    for (T* x = b.data(); x < b.data() + columns * n; x += n) {
      if (!triangle.has_unit_diagonal) x[k] = divide(x[k]);
      for (std::int64_t i = triangle.is_upper ? 0 : k + 1; i < (triangle.is_upper ? k : n); ++i)
        x[i] = linalg::minus_product(x[i], element(i, k), x[k]);
    }
  }
}

template <class T>
void Lapack<T>::substitute(linalg::Triangle triangle, std::int64_t columns) {
  if (has_reciprocal_out_of_range()) return substitute_by_loops(triangle, columns);
  const Call call;
  const auto solve = [&](auto one) {
    routine_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
        CblasColMajor, CblasLeft,
        triangle.is_upper != triangle.is_adjoint ? CblasUpper : CblasLower,
        triangle.is_adjoint ? CblasConjTrans : CblasNoTrans,
        triangle.has_unit_diagonal ? CblasUnit : CblasNonUnit, side_, static_cast<int>(columns),
        one, a.data(), side_, b.data(), side_);
  };
  const T one = 1;
  if constexpr (ComplexNumber<T>) {
    solve(&one);
  } else {
    solve(one);
  }
}

template <class T>
int Lapack<T>::eigh(bool keeps_vectors) {
  for (std::int64_t j = 0; j < side(); ++j) {
    a[j + j * side()] = linalg::real_part(a[j + j * side()]);
  }
  if (!std::ranges::all_of(a, linalg::is_finite<T>)) return 1;
  const Call call;
  const auto routine = routine_for<T>(ssyevd_, dsyevd_, cheevd_, zheevd_);
  const char* job = keeps_vectors ? "V" : "N";
  const auto elements = static_cast<int>(work_.size());
  const auto integers = static_cast<int>(integer_work_.size());
  int info = 0;
  if constexpr (ComplexNumber<T>) {
    const auto reals = static_cast<int>(real_work_.size());
    routine(job, "L", &side_, a.data(), &side_, values.data(), work_.data(), &elements,
            real_work_.data(), &reals, integer_work_.data(), &integers, &info, 1, 1);
  } else {
    routine(job, "L", &side_, a.data(), &side_, values.data(), work_.data(), &elements,
            integer_work_.data(), &integers, &info, 1, 1);
  }
  return info;
}

template class Lapack<float>;
template class Lapack<double>;
template class Lapack<HostComplex<float>>;
template class Lapack<HostComplex<double>>;

}  // namespace cliffless::cpu
