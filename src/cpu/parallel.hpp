// Spreads work over threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/shares.hpp"

namespace cliffless::cpu {

/// Work of fewer cycles ends before other threads could have joined in.
inline constexpr double min_parallel_cycles = 12'000;

/// How many of `wanted` threads the program's OpenMP settings allow this thread to use.
int allowed_threads(int wanted);

/// Runs each share once, on a thread of its own if one can be had. If some throw, one of the
/// exceptions is thrown again when all have ended.
void run_in_parallel(Shares& shares);

/// Cuts [0, count) into even ranges, one a thread, and calls body(begin, end) for each. The ranges
/// are the same where fewer threads can be had.
template <class Body>
void parallel_ranges(int threads, std::int64_t count, const Body& body) {
  const int ranges = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (ranges <= 1) return body(0, count);

  const auto run = [&body, size = count / ranges, longer = count % ranges](std::int64_t range) {
    const std::int64_t begin = range * size + std::min(range, longer);
    body(begin, begin + size + (range < longer ? 1 : 0));
  };
  Shares shares(ranges, run);
  run_in_parallel(shares);
}

}  // namespace cliffless::cpu
