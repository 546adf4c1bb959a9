// Rough cycle counts of the kernels for one product in cache, on a core that starts two vector
// loads, two multiply-adds, and one shuffle or store in a cycle. They only have to rank recipes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/kernels/kernels.hpp"

namespace cliffless::cpu::cost {

inline double vectors(std::int64_t elements, int lanes) {
  return static_cast<double>((elements + lanes - 1) >> std::countr_zero(unsigned(lanes)));
}

inline double outer(const Job& job, int lanes) {
  const double height = vectors(job.m, lanes);
  const auto n = static_cast<double>(job.n);
  if (job.m <= lanes && job.k <= max_resident_depth) {
    const auto k = static_cast<double>(job.k);
    return n * (k / 2 + 1.5) + k / 2 + 6;
  }
  const double per_step = std::max({height * n / 2, (2 * height + n) / 2, 4.0});
  return static_cast<double>(job.k) * per_step + 1.5 * height * n + 8;
}

inline double dot(const Job& job, int lanes) {
  const auto m = static_cast<double>(job.m);
  const auto n = static_cast<double>(job.n);
  const double down = vectors(job.m, max_dot_side);
  const double across = vectors(job.n, max_dot_side);
  const double loads = m * across + n * down;  // most of which straddle two cache lines
  return vectors(job.k, lanes) * std::max(m * n / 2, loads) + 2 * (m * n + n * down) +
         10 * down * across + 4;
}

inline double shuffle(const Job& job, int lanes) {
  return vectors(job.m * job.n, lanes) * (2.5 * static_cast<double>(job.k) + 6) /
         job.products_per_vector;
}

inline double transpose(const Job& job, int lanes) {
  const auto block = [&](std::int64_t side) {
    return static_cast<int>(std::bit_ceil(std::min<std::uint64_t>(side, lanes)));
  };
  const int rows = block(job.m);
  const int cols = block(job.n);
  const double shuffles =
      static_cast<double>(rows * cols * std::countr_zero(unsigned(rows))) / lanes;
  const std::int64_t ragged = job.n % cols;
  const double across = vectors(job.n, cols) - (ragged > 0 && ragged <= cols / 4 ? 0.5 : 0);
  return vectors(job.m, rows) * across * (shuffles + rows + 4);
}

inline double convert(const Job& job, int lanes) {
  const auto m = static_cast<double>(job.m);
  const auto n = static_cast<double>(job.n);
  if (job.a.row_stride != 1 || job.c.row_stride != 1) return n * (2 * m + 16);
  const bool one_run = job.n == 1 && job.a.step == job.m && job.c.step == job.m;
  if (job.copies_gaps) return static_cast<double>(job.c.step) / lanes;
  return one_run ? m / lanes : n * (vectors(job.m, lanes) + 3);
}

}  // namespace cliffless::cpu::cost
