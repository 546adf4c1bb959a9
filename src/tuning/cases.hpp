// Random products of the kinds that programs make, for fitting models.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "core/card.hpp"
#include "gemm/problem.hpp"

namespace cliffless::plan {

/// Gives the same numbers with any standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return uniform() < probability; }
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(engine_() % count); }

  /// From `least` to `most`, as often in each octave.
  std::int64_t log_uniform(double least, double most);

 private:
  std::mt19937_64 engine_;
};

/// One that takes the card a few milliseconds at most, and none of whose operands is over
/// `most_bytes`. Its addresses are not real.
GemmProblem draw_case(Random& random, const Card& card, std::size_t most_bytes);

}  // namespace cliffless::plan
