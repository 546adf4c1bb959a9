// The time that a plan is expected to take on an H100. Each thing that it does costs a fixed time
// of one resource. Resources work side by side, but not perfectly, so their times add as the sides
// of a right angle do. benchmarks/fit_times.py fits the weights.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

namespace cliffless::plan {

enum class Resource {
  all,  ///< nothing else goes on meanwhile
  memory,
  cache,
  tensor_cores,
  issue,
  waiting,  ///< a block's own time, in which only other blocks can work
};

/// A kernel has two families of cases, such as halves and wider types.
struct Term {
  Resource resource;
  const char* name;
  std::array<double, 2> microseconds;
};

template <std::size_t size>
struct Estimate {
  const std::array<Term, size>* terms;
  int family;
  std::array<double, size> counts;

  [[nodiscard]] double microseconds() const {
    std::array<double, static_cast<int>(Resource::waiting) + 1> times{};
    for (std::size_t i = 0; i < size; ++i) {
      const Term& term = (*terms)[i];
      times[static_cast<int>(term.resource)] += counts[i] * term.microseconds[family];
    }
    double squares = 0;
    for (std::size_t i = 1; i < times.size(); ++i) squares += times[i] * times[i];
    return times[0] + std::sqrt(squares);
  }
};

}  // namespace cliffless::plan
