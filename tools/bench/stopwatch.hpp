#pragma once

#include <chrono>

namespace cliffless::bench {

/// On the host's clock: for work that is too long to be repeated as often as measure() would.
template <class Work>
double seconds_taken(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace cliffless::bench
