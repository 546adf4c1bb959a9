// Random numbers that are the same with every standard library, so that a seed can be passed on.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace cliffless::test {

/// The index-th number of SplitMix64's sequence. Threads can draw them in any order.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

/// In [0, 1).
constexpr double fraction_of(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
}

/// Ranges include both ends.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t bits() { return random_bits(seed_, drawn_++); }
  double fraction() { return fraction_of(bits()); }
  bool chance(double probability) { return fraction() < probability; }

  std::int64_t uniform(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(bits() % (high - low + 1));
  }

  std::int64_t log_uniform(std::int64_t low, std::int64_t high) {
    const auto from = static_cast<double>(low);
    return static_cast<std::int64_t>(from *
                                     std::pow(static_cast<double>(high + 1) / from, fraction()));
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (auto left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[bits() % left]);
  }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace cliffless::test
