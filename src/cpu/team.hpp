// The worker threads that each calling thread keeps. They are not OpenMP's, because libgomp hangs
// in a forked child, and ends the process when it cannot start a thread.
#pragma once

namespace cliffless::cpu {

/// Work in `count` shares, which do not wait for each other.
struct Shares {
  int count;
  void (*run)(const void* data, int share);
  const void* data;
};

/// How many of `wanted` threads the program's OpenMP settings allow this thread to use.
int allowed_threads(int wanted);

/// Runs each share once, on a thread of its own if one can be had. If some throw, one of the
/// exceptions is thrown again when all have ended.
void run_on_team(const Shares& shares);

}  // namespace cliffless::cpu
