#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "cpu/event.hpp"
#include "cpu/shares.hpp"

namespace cliffless::cpu {

/// A calling thread, which is member 0, and its workers. These are not OpenMP's, because libgomp
/// hangs in a forked child, and ends the process when it cannot start a thread.
class Team {
 public:
  Team() = default;
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  [[nodiscard]] int workers() const { return started_; }

  /// Starts what workers it can, and returns whether it now has so many.
  bool grow_to(int workers);

  /// For a forked child, which has none of their threads.
  void forget_workers() { started_ = 0; }

  /// On as many of `threads` as can be had.
  void run(Shares& shares, int threads);

 private:
  // What threads write or spin on has a cache line of its own.
  struct alignas(64) Worker {
    Event offer;
    Shares* shares = nullptr;  // null tells it to end
    int member = 0;
    int members = 0;
    Team* team = nullptr;
    pthread_t thread{};
  };

  bool start_worker();
  std::span<const std::unique_ptr<Worker>> offer(Shares* shares, int workers);
  static void* serve(void* argument);

  std::vector<std::unique_ptr<Worker>> workers_;
  int started_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) Event all_finished_;
};

}  // namespace cliffless::cpu
