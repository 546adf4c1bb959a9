// The dot-product kernel, for a c too thin to fill vectors. They run along k, so a needs a column
// stride of 1, and b and c a row stride of 1.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/simd.hpp"

namespace cliffless::cpu {

/// A rectangle of c that tiles of one size cover exactly.
struct Region {
  std::int64_t row, row_end;
  std::int64_t col, col_end;
};

template <class S, int Rows, int Cols>
class DotTile {
  using Real = S::Real;
  using Vector = S::Vector;

  // The sums are totalled together, into vectors that hold `height` lanes for each column.
  static constexpr int height = std::bit_ceil(unsigned{Rows});
  static constexpr int slots = height * std::bit_ceil(unsigned{Cols});
  static constexpr int slots_per_total = std::min(slots, S::lanes);
  using Sums = Vector[slots];

 public:
  [[gnu::flatten]] static void run(const Job& job, const Region& region) {
    const Vector alpha = splat<S>(static_cast<Real>(job.alpha));
    for (std::int64_t product = 0; product < job.count; ++product) {
      const Real* a = job.a.at<Real>(product);
      const Real* b = job.b.at<Real>(product);
      Real* c = job.c.at<Real>(product);
      for (std::int64_t i = region.row; i < region.row_end; i += Rows) {
        for (std::int64_t j = region.col; j < region.col_end; j += Cols) {
          tick<S>(job);
          Sums sums;
          multiply(sums, job, a + i * job.a.row_stride, b + j * job.b.col_stride);
          store(sums, job, alpha, c + i + j * job.c.col_stride,
                std::make_integer_sequence<int, Cols>{});
        }
      }
    }
  }

 private:
  static void multiply(Sums& sums, const Job& job, const Real* a, const Real* b) {
#pragma GCC unroll 16
    for (Vector& sum : sums) sum = Vector{};
    std::int64_t remaining = job.k;
    for (; remaining > S::lanes; remaining -= S::lanes, a += S::lanes, b += S::lanes) {
      step(sums, job, a, b);
    }
    step(sums, job, a, b, S::first(static_cast<int>(remaining)));
  }

  static void step(Sums& sums, const Job& job, const Real* a, const Real* b, auto... mask) {
    Vector columns[Cols];
#pragma GCC unroll 4
    for (int j = 0; j < Cols; ++j) columns[j] = S::load(b + j * job.b.col_stride, mask...);
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
      const Vector row = S::load(a + i * job.a.row_stride, mask...);
#pragma GCC unroll 4
      for (int j = 0; j < Cols; ++j) {
        sums[j * height + i] = S::multiply_add(row, columns[j], sums[j * height + i]);
      }
    }
  }

  /// Packs Count vectors into one, in which each has lanes / Count partial sums.
  template <int Count>
  static Vector fold(const Vector* sums) {
    if constexpr (Count == 1) {
      return sums[0];
    } else {
      return add_pairs<S>(fold<Count / 2>(sums), fold<Count / 2>(sums + Count / 2));
    }
  }

  /// Lane i is row i of column Col. The compiler shares the work among a tile's columns.
  template <int Col>
  static Vector total(const Sums& sums) {
    constexpr int slot = Col * height;
    Vector totals = fold<slots_per_total>(sums + slot / slots_per_total * slots_per_total);
#pragma GCC unroll 4
    for (int parts = S::lanes / slots_per_total; parts > 1; parts /= 2) {
      totals = add_pairs<S>(totals, totals);
    }
    return rotate_down<S, slot % slots_per_total>(totals);
  }

  template <int... Col>
  static void store(const Sums& sums, const Job& job, Vector alpha, Real* c,
                    std::integer_sequence<int, Col...> /*columns*/) {
    const auto rows = S::first(Rows);
    const std::int64_t stride = job.c.col_stride;
    Vector results[] = {alpha * total<Col>(sums)...};
    if (job.beta != 0) {
      const Vector beta = splat<S>(static_cast<Real>(job.beta));
      ((results[Col] = S::multiply_add(beta, S::load(c + Col * stride, rows), results[Col])), ...);
    }
    (S::store(c + Col * stride, results[Col], rows), ...);
  }
};

template <class S>
void dot(const Job& job) {
  constexpr int rows = std::min(max_dot_side, S::lanes);
  constexpr int cols = std::min(max_dot_side, S::registers / 2 / rows);
  static constexpr auto by_size = []<int... Tile>(std::integer_sequence<int, Tile...>) {
    return std::array{&DotTile<S, Tile / cols + 1, Tile % cols + 1>::run...};
  }(std::make_integer_sequence<int, rows * cols>{});

  const auto cover = [&](const Region& region) {
    const std::int64_t height = std::min<std::int64_t>(region.row_end - region.row, rows);
    const std::int64_t width = std::min<std::int64_t>(region.col_end - region.col, cols);
    if (height > 0 && width > 0) by_size[(height - 1) * cols + width - 1](job, region);
  };
  const std::int64_t whole_rows = job.m / rows * rows;
  const std::int64_t whole_cols = job.n / cols * cols;
  cover({0, whole_rows, 0, whole_cols});
  cover({0, whole_rows, whole_cols, job.n});
  cover({whole_rows, job.m, 0, whole_cols});
  cover({whole_rows, job.m, whole_cols, job.n});
}

}  // namespace cliffless::cpu
