#include "cpu/event.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

namespace cliffless::cpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Clock::duration spin_time_of_policy() {
  const char* policy = std::getenv("OMP_WAIT_POLICY");
  if (policy != nullptr && strcasecmp(policy, "passive") == 0) return 0ms;
  if (policy != nullptr && strcasecmp(policy, "active") == 0) return 1min;
  return 3ms;  // about as long as libgomp's threads spin
}

const Clock::duration spin_time = spin_time_of_policy();
/// After this long, a spinning thread offers its core to any other that wants it.
constexpr auto yield_time = 20us;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

void futex(std::atomic<std::uint32_t>& word, int operation) {
  syscall(SYS_futex, &word, operation, 1, nullptr);
}

}  // namespace

void Event::wake() {
  // Either the waiter sees that it is set, or this sees that the waiter sleeps.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (is_asleep_ != 0 && is_asleep_.exchange(0) != 0) futex(is_asleep_, FUTEX_WAKE_PRIVATE);
}

void Event::wait() {
  // Woken for nothing, it spins again: calls come in runs.
  while (!spin()) {
    is_asleep_ = 1;
    if (is_set_ == 0) futex(is_asleep_, FUTEX_WAIT_PRIVATE);
    is_asleep_ = 0;
  }
}

bool Event::spin() {
  const auto start = Clock::now();
  while (!try_reset()) {
    const auto spun = Clock::now() - start;
    if (spun >= spin_time) return false;
    if (spun < yield_time) {
      relax();
    } else {
      sched_yield();
    }
  }
  return true;
}

}  // namespace cliffless::cpu
