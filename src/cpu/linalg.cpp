#include "cpu/linalg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cpu/elements.hpp"
#include "cpu/lapack.hpp"
#include "cpu/openblas_session.hpp"
#include "cpu/parallel.hpp"
#include "cpu/solver.hpp"
#include "linalg/by_thread.hpp"
#include "linalg/eigensolver.hpp"

namespace cliffless::cpu {
namespace {

constexpr int largest_small_side = 8;

/// What Lapack<T> has, by our own loops.
template <int n, class T>
struct Small {
  using Element = T;

  static constexpr std::int64_t most_columns = 8;

  explicit Small(const linalg::Problem& /*problem*/) {}

  static constexpr std::integral_constant<int, n> side() { return {}; }

  int cholesky() { return linalg::cholesky_in_place<n>(a.data()); }
  int lu(const auto& /*load_again*/) {
    return linalg::lu_in_place(side(), a.data(), pivots.data());
  }

  void substitute(linalg::Triangle triangle, std::int64_t columns) {
    linalg::substitute_columns<n, T>({matrix_in(a), matrix_in(b), n, triangle}, 0,
                                     static_cast<int>(columns), 1);
  }

  int eigh(bool keeps_vectors) {
    const linalg::Eigensolver<linalg::Alone, T> solver({1, 0, 0}, n, matrix_in(a), matrix_in(b),
                                                       matrix_in(values), matrix_in(pivots));
    return solver.run(keeps_vectors) ? 0 : 1;
  }

  std::array<T, n * n> a = {};
  std::array<T, n * most_columns> b = {};
  std::array<std::int32_t, n> pivots = {};
  std::array<linalg::RealOf<T>, n * linalg::eigensolver_work_columns> values = {};

 private:
  template <class Number, std::size_t size>
  static linalg::Matrix<Number> matrix_in(std::array<Number, size>& elements) {
    return {reinterpret_cast<char*>(elements.data()), n * sizeof(Number)};
  }
};

int threads_for(const linalg::Problem& x, int threads) {
  const double side = x.side + 2.0;
  const double sweeps = x.operation == linalg::Operation::eigh ? 10 : 1;
  const double cycles = x.batch.total * side * side * (sweeps * side / 3 + x.right_hand_sides);
  const double useful = std::min<double>(cycles / min_parallel_cycles, x.batch.total);
  return static_cast<int>(std::clamp<double>(useful, 1, allowed_threads(threads)));
}

template <class Routines>
void run_with(const linalg::Problem& problem, int threads) {
  parallel_ranges(threads, problem.batch.total, [&problem](std::int64_t begin, std::int64_t end) {
    Solver<Routines>(problem).run(begin, end);
  });
}

template <class T, int n = 1>
void run_by_side(const linalg::Problem& problem, int threads) {
  if constexpr (n > largest_small_side) {
    const openblas::Session session(threads);
    run_with<Lapack<T>>(problem, session.threads());
  } else if (problem.side == n) {
    run_with<Small<n, T>>(problem, threads);
  } else {
    run_by_side<T, n + 1>(problem, threads);
  }
}

}  // namespace

void run_linalg(const linalg::Problem& problem, int threads) {
  with_host_type(problem.type, [&]<class T>(T) {
    if constexpr (sizeof(T) > 2) run_by_side<T>(problem, threads_for(problem, threads));
  });
}

Plan plan_linalg(const linalg::Problem& problem, int threads) {
  return {problem.side > largest_small_side ? "lapack" : "cpu-loops",
          fmt::format("our own loops take sides up to {}; threads: {}", largest_small_side,
                      threads_for(problem, threads))};
}

}  // namespace cliffless::cpu
