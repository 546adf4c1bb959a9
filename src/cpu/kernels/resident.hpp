// The outer-product kernel's case for an a that fits in registers, one to a column. Each column of
// c is then a short run of multiply-adds with no loop over k, whose upkeep would outweigh them.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/simd.hpp"

namespace cliffless::cpu {

/// A row stride of b that is known to be 1 gives cheaper addresses.
template <class S, int K, bool ContiguousB>
[[gnu::flatten]] void resident_run(const Job& given) {
  using Real = S::Real;
  using Vector = S::Vector;
  const Job job = given;  // a copy, which the stores to c cannot alias
  const auto rows = at_most<S>(job.m);
  const std::int64_t b_stride = ContiguousB ? 1 : job.b.row_stride;
  const Vector alpha = splat<S>(static_cast<Real>(job.alpha));
  const Vector beta = splat<S>(static_cast<Real>(job.beta));
  const bool reads_c = job.beta != 0;

  for (std::int64_t product = 0; product < job.count; ++product) {
    tick<S>(job);
    const Real* a = job.a.at<Real>(product);
    const Real* b = job.b.at<Real>(product);
    Real* c = job.c.at<Real>(product);
    Vector columns[K];
#pragma GCC unroll 8
    for (int l = 0; l < K; ++l, a += job.a.col_stride) columns[l] = S::load(a, rows);

    const auto next_column = [&] {
      Vector sum = columns[0] * splat<S>(b[0]);
#pragma GCC unroll 8
      for (int l = 1; l < K; ++l) sum = S::multiply_add(columns[l], splat<S>(b[l * b_stride]), sum);
      b += job.b.col_stride;
      return alpha * sum;
    };
    if (reads_c) {
      Vector old = S::load(c, rows);
      for (std::int64_t left = job.n; left > 0; --left, c += job.c.col_stride) {
        const Vector result = S::multiply_add(beta, old, next_column());
        // Loaded ahead: a load that overlaps an earlier masked store has to wait for it.
        if (left > 1) old = S::load(c + job.c.col_stride, rows);
        S::store(c, result, rows);
      }
    } else {
      for (std::int64_t left = job.n; left > 0; --left, c += job.c.col_stride) {
        S::store(c, next_column(), rows);
      }
    }
  }
}

template <class S>
void resident(const Job& job) {
  static constexpr auto by_depth = []<int... K>(std::integer_sequence<int, K...>) {
    return std::array{std::array{&resident_run<S, K + 1, false>, &resident_run<S, K + 1, true>}...};
  }(std::make_integer_sequence<int, max_resident_depth>{});
  by_depth[job.k - 1][job.b.row_stride == 1](job);
}

}  // namespace cliffless::cpu
