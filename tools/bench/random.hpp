#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

namespace cliffless::bench {

/// The same draws on any machine: the standard fixes its engines' output, not its distributions'.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::size_t count) { return static_cast<std::int64_t>(engine_() % count); }

  /// For other generators.
  std::uint64_t seed() { return engine_(); }

  std::int64_t log_uniform(double least, double most) {
    const double fraction = static_cast<double>(engine_() >> 11) * 0x1p-53;
    return std::llround(least * std::pow(most / least, fraction));
  }

  template <class T>
  T pick(const std::vector<T>& given, const std::vector<T>& otherwise) {
    const std::vector<T>& values = given.empty() ? otherwise : given;
    return values[below(values.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace cliffless::bench
