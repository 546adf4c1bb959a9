#pragma once

#include <atomic>
#include <cstdint>

namespace cliffless::cpu {

/// An auto-reset event for one waiting thread, which spins for a while before it sleeps. It has no
/// lock that a fork could leave held.
class Event {
 public:
  /// A waiter that sleeps also needs wake(). Setting many events first overlaps their cache misses.
  void set() { is_set_.store(1, std::memory_order_release); }
  void wake();

  /// Resets it, and returns whether it was set. Of several threads, only one sees that.
  bool try_reset() {
    return is_set_.load(std::memory_order_relaxed) != 0 && is_set_.exchange(0) != 0;
  }

  /// Returns once this thread has reset it.
  void wait();

 private:
  bool spin();

  std::atomic<std::uint32_t> is_set_ = 0;
  std::atomic<std::uint32_t> is_asleep_ = 0;
};

}  // namespace cliffless::cpu
