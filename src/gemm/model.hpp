// The time that a plan is expected to take on an H100. Each thing that it does costs a fixed time
// of one resource. Resources work side by side, but not perfectly, so their times add as the sides
// of a right angle do. benchmarks/fit_times.py fits the weights.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>

#include "core/card.hpp"
#include "gemm/problem.hpp"

namespace cliffless::plan {

enum class Resource {
  all,  ///< nothing else goes on meanwhile
  memory,
  cache,
  tensor_cores,
  issue,
  waiting,  ///< a block's own time, in which only other blocks can work
};

/// A kernel's cases fall in families, such as halves and wider types, each with its own weights.
template <std::size_t families = 2>
struct Term {
  Resource resource;
  const char* name;
  std::array<double, families> microseconds;
};

template <std::size_t size, std::size_t families = 2>
struct Estimate {
  const std::array<Term<families>, size>* terms;
  int family;
  std::array<double, size> counts;

  [[nodiscard]] double microseconds() const {
    std::array<double, static_cast<int>(Resource::waiting) + 1> times{};
    for (std::size_t i = 0; i < size; ++i) {
      const Term<families>& term = (*terms)[i];
      times[static_cast<int>(term.resource)] += counts[i] * term.microseconds[family];
    }
    double squares = 0;
    for (std::size_t i = 1; i < times.size(); ++i) squares += times[i] * times[i];
    return times[0] + std::sqrt(squares);
  }
};

/// A count of one or none.
constexpr double once_if(bool condition) { return condition ? 1 : 0; }

/// A problem's sizes, in a type whose products cannot overflow.
struct Sizes {
  explicit Sizes(const GemmProblem& problem)
      : m(problem.m),
        n(problem.n),
        k(problem.k),
        batch(problem.batch.total),
        moved_bytes(batch * size_of(problem.type) *
                    (m * k + k * n + m * n * (problem.beta.is(0) ? 1 : 2))) {}

  double m, n, k, batch;
  double moved_bytes;
};

/// The gaps between short lines, which move with them in their sectors. c's are also read.
inline double padding_bytes(const GemmProblem& problem) {
  const double bytes = size_of(problem.type);
  const auto of = [bytes](const Operand& x, double rows, double cols) {
    const bool by_rows = lies_by_rows(x);
    const double gap = by_rows ? std::abs(x.row_stride) - cols : std::abs(x.col_stride) - rows;
    return (by_rows ? rows : cols) * std::clamp(gap * bytes, 0.0, 64.0);
  };
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const double of_c = of(problem.c, m, n);
  const auto [length, lines] = lies_by_rows(problem.c) ? std::pair(n, m) : std::pair(m, n);
  return batch * (of(problem.a, m, k) + of(problem.b, k, n) + 2 * of_c +
                  (of_c > 0 && problem.beta.is(0) ? std::min(length * bytes, 32.0) * lines : 0));
}

/// What the busiest multiprocessor gets of a grid.
struct Load {
  /// `most_resident` is the limit that registers set.
  Load(double grid_blocks, int shared_bytes, int most_resident, const Card& card)
      : blocks(std::ceil(grid_blocks / card.multiprocessors)) {
    constexpr int most_blocks = 32;
    if (grid_blocks > max_blocks) blocks *= 1e30;  // it cannot be launched, so any other is quicker
    const int resident = blocks_that_fit(shared_bytes, std::min(most_resident, most_blocks), card);
    waves = std::max(blocks / resident, 1.0);
  }

  double blocks;
  double waves;
};

}  // namespace cliffless::plan
