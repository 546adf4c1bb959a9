// Spreads work over OpenMP's threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>

namespace cliffless::cpu {

/// Work of fewer cycles ends before other threads could have joined in.
inline constexpr double min_parallel_cycles = 12'000;

/// Cuts [0, count) into even ranges, one a thread, and calls body(begin, end) for each. If some
/// throw, one of the exceptions is thrown again when all have ended.
template <class Body>
void parallel_ranges(int threads, std::int64_t count, const Body& body) {
  const std::int64_t ranges = std::min<std::int64_t>(threads, count);
  if (ranges <= 1) return body(0, count);

  const auto start = [&](std::int64_t range) {
    return range * (count / ranges) + std::min(range, count % ranges);
  };
  std::exception_ptr failure;
  // The whole team even for a few ranges: libgomp ends the threads that a team leaves out.
#pragma omp parallel for num_threads(threads) schedule(static)
  for (std::int64_t range = 0; range < ranges; ++range) {
    try {
      body(start(range), start(range + 1));
    } catch (...) {
#pragma omp critical(cliffless_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cliffless::cpu
