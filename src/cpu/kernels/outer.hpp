// The outer-product kernel: a tile of c stays in registers and gains, for each k, a column of a
// times a row of b. Vectors run down the columns, so a and c need a row stride of 1. b takes any.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/resident.hpp"
#include "cpu/kernels/simd.hpp"

namespace cliffless::cpu {

/// Tiles of one size that lie side by side in c.
struct TileRow {
  std::int64_t row;
  std::int64_t col;
  std::int64_t tiles;
};

/// Columns that are shorter than a vector.
template <class S>
struct MaskedColumn {
  static constexpr int vectors = 1;
  S::Mask mask;

  MaskedColumn(const Job& job, std::int64_t /*row*/) : mask(at_most<S>(job.m)) {}

  S::Vector load(const S::Real* column, int /*v*/) const { return S::load(column, mask); }
  void store(S::Real* column, int /*v*/, S::Vector values) const { S::store(column, values, mask); }
};

/// At the bottom of a matrix the last vector moves up, and overlaps the one before it. That needs
/// no mask, which on AMD processors would keep the hardware from prefetching.
template <class S, int Vectors>
struct OverlappedColumn {
  static constexpr int vectors = Vectors;
  std::int64_t last;

  OverlappedColumn(const Job& job, std::int64_t row)
      : last(std::min<std::int64_t>(job.m - row, Vectors * S::lanes) - S::lanes) {}

  [[nodiscard]] std::int64_t offset(int v) const {
    return v > 0 && v + 1 == Vectors ? last : std::int64_t{v} * S::lanes;
  }

  S::Vector load(const S::Real* column, int v) const { return S::load(column + offset(v)); }
  void store(S::Real* column, int v, S::Vector values) const {
    S::store(column + offset(v), values);
  }
};

template <class S, class Column, int Cols>
class OuterTile {
  static constexpr int vectors = Column::vectors;
  using Real = S::Real;
  using Vector = S::Vector;
  using Sums = Vector[Cols][vectors];

 public:
  [[gnu::flatten]] static void run(const Job& job, const TileRow& where) {
    const Column rows(job, where.row);
    const bool scales = job.alpha != 1;
    const bool reads_c = job.beta != 0;
    const std::int64_t b_offset = where.col * job.b.col_stride;
    const std::int64_t c_offset = where.col * job.c.col_stride + where.row;

    for (std::int64_t product = 0; product < job.count; ++product) {
      const Real* a = job.a.at<Real>(product) + where.row;
      const Real* b = job.b.at<Real>(product) + b_offset;
      Real* c = job.c.at<Real>(product) + c_offset;
      for (std::int64_t tile = 0; tile < where.tiles; ++tile) {
        Sums sums;
        multiply(sums, job, a, b, rows);
        // The scalars are read anew for each tile, to leave every register to the sums.
        if (scales) scale(sums, splat<S>(static_cast<Real>(job.alpha)));
        // All loads come before all stores, because vectors may overlap.
        if (reads_c) add(sums, splat<S>(static_cast<Real>(job.beta)), c, job.c.col_stride, rows);
        store(sums, c, job.c.col_stride, rows);
        b += Cols * job.b.col_stride;
        c += Cols * job.c.col_stride;
      }
    }
  }

 private:
  static void multiply(Sums& sums, const Job& job, const Real* a, const Real* b, Column rows) {
    constexpr std::int64_t steps_per_tick = 16;
#pragma GCC unroll 32
    for (int i = 0; i < Cols * vectors; ++i) sums[i / vectors][i % vectors] = Vector{};

    // A narrow tile races through a, and misses of loads that straddle two lines overlap badly.
    const std::uintptr_t a_step = job.a.col_stride * sizeof(Real);
    const bool looks_ahead = Cols <= 4 && vectors > 1 &&
                             (reinterpret_cast<std::uintptr_t>(a) | a_step) % sizeof(Vector) != 0;

    std::int64_t remaining = job.k;
    do {
      std::int64_t steps = remaining;
      if (job.traffic != nullptr) {
        job.traffic->tick<S>();
        if (steps >= 2 * steps_per_tick) steps = steps_per_tick;
      }
      remaining -= steps;
      do {
        if (looks_ahead) {
          prefetch<Cache::first_level>(reinterpret_cast<std::uintptr_t>(a) + 8 * a_step,
                                       vectors * sizeof(Vector));
        }
        Vector column[vectors];
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) column[v] = rows.load(a, v);
#pragma GCC unroll 8
        for (int j = 0; j < Cols; ++j) {
          const Vector factor = splat<S>(b[j * job.b.col_stride]);
#pragma GCC unroll 4
          for (int v = 0; v < vectors; ++v) {
            sums[j][v] = S::multiply_add(column[v], factor, sums[j][v]);
          }
        }
        a += job.a.col_stride;
        b += job.b.row_stride;
      } while (--steps > 0);
    } while (remaining > 0);
  }

  static void scale(Sums& sums, Vector alpha) {
#pragma GCC unroll 32
    for (int i = 0; i < Cols * vectors; ++i) sums[i / vectors][i % vectors] *= alpha;
  }

  static void add(Sums& sums, Vector beta, const Real* c, std::int64_t col_stride, Column rows) {
#pragma GCC unroll 8
    for (int j = 0; j < Cols; ++j, c += col_stride) {
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        sums[j][v] = S::multiply_add(beta, rows.load(c, v), sums[j][v]);
      }
    }
  }

  static void store(const Sums& sums, Real* c, std::int64_t col_stride, Column rows) {
#pragma GCC unroll 8
    for (int j = 0; j < Cols; ++j, c += col_stride) {
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) rows.store(c, v, sums[j][v]);
    }
  }
};

/// Covers one Column's worth of rows with tiles whose widths differ by at most one: a narrow
/// tile at the edge would have too few independent sums to keep the multipliers busy.
template <class S, class Column>
void outer_panel(const Job& job, std::int64_t row) {
  constexpr int max_cols = std::min(8, S::registers * 3 / 4 / Column::vectors);
  static constexpr auto by_width = []<int... Cols>(std::integer_sequence<int, Cols...>) {
    return std::array{&OuterTile<S, Column, Cols + 1>::run...};
  }(std::make_integer_sequence<int, max_cols>{});

  const std::int64_t tiles = (job.n + max_cols - 1) / max_cols;
  const std::int64_t width = job.n / tiles;
  const std::int64_t wider = job.n % tiles;
  if (wider > 0) by_width[width](job, {row, 0, wider});
  by_width[width - 1](job, {row, wider * (width + 1), tiles - wider});
}

/// Takes the narrowest vector that holds a column. A wider one, even masked, would more often
/// straddle two cache lines, or overlap a store that it has to wait for.
template <class S>
void outer_short(const Job& job) {
  if constexpr (requires { typename S::Narrower; }) {
    if (job.m <= S::Narrower::lanes) return outer_short<typename S::Narrower>(job);
  }
  if (job.k <= max_resident_depth) return resident<S>(job);
  outer_panel<S, MaskedColumn<S>>(job, 0);
}

template <class S>
void outer(const Job& job) {
  constexpr int max_vectors = S::registers / 8;
  static constexpr auto by_height = []<int... Vectors>(std::integer_sequence<int, Vectors...>) {
    return std::array{&outer_panel<S, OverlappedColumn<S, Vectors + 1>>...};
  }(std::make_integer_sequence<int, max_vectors>{});

  if (job.m < S::lanes || (job.m == S::lanes && job.k <= max_resident_depth)) {
    return outer_short<S>(job);
  }
  for (std::int64_t row = 0; row < job.m;) {
    const std::int64_t remaining = (job.m - row + S::lanes - 1) / S::lanes;
    // The last two panels share their rows, so the last has a vector to overlap.
    std::int64_t vectors = remaining < 2 * max_vectors ? remaining / 2 : max_vectors;
    if (remaining <= max_vectors) vectors = remaining;
    by_height[vectors - 1](job, row);
    row += vectors * S::lanes;
  }
}

}  // namespace cliffless::cpu
