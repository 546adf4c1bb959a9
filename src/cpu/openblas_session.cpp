#include "cpu/openblas_session.hpp"

#include <cblas.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>

#include "cpu/address_space.hpp"
#include "support/fail.hpp"

// OpenBLAS exports these, but declares them in no header that it installs.
extern "C" {
[[gnu::weak]] void* blas_memory_alloc(int);
[[gnu::weak]] void blas_memory_free(void*);
[[gnu::weak]] extern int blas_cpu_number;
}

namespace cliffless::cpu::openblas {
namespace {

constexpr int most_buffers = 512;
constexpr std::size_t buffer_bytes = std::size_t{128} << 20;

/// OpenBLAS has two buffers for each thread that it was built for, and its own threads may hold
/// half of them. Past that it prints, and then it ends the program.
int max_buffers() {
  if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) return 1;  // may be built without locks
  constexpr std::string_view key = "MAX_THREADS=";
  const std::string_view config = openblas_get_config();
  int buffers = 24;  // no build has fewer than 50
  if (const auto found = config.find(key); found != std::string_view::npos) {
    std::from_chars(config.data() + found + key.size(), config.data() + config.size(), buffers);
  }
  return std::clamp(buffers, 1, most_buffers);
}

/// OpenBLAS maps a buffer when it has none free, and tries for ever if that fails. It keeps them,
/// so we have it map them beforehand, each after a look at whether there is room.
class Buffers {
 public:
  [[nodiscard]] bool could_grow_to(int wanted) const { return count_ < std::min(wanted, limit_); }
  [[nodiscard]] int count() const { return count_; }

  void grow_to(int wanted) {
    if (blas_memory_alloc == nullptr) count_ = limit_;
    std::array<void*, most_buffers> held{};
    int taken = 0;
    while (could_grow_to(wanted) && has_room_for(buffer_bytes)) {
      void* buffer = held[taken++] = blas_memory_alloc(0);
      if (std::count(known_.begin(), known_.begin() + count_, buffer) == 0)
        known_[count_++] = buffer;
    }
    for (void* buffer : std::span(held).first(taken)) blas_memory_free(buffer);
  }

 private:
  int limit_ = max_buffers();
  int count_ = 0;
  std::array<void*, most_buffers> known_{};
};

// All of this is made at load and never destroyed: a static's guard could be held at a fork.
Buffers buffers;
/// The pthread build has one thread count for the whole process. It is 1 while sessions last.
const bool has_global_count = openblas_get_parallel() == OPENBLAS_THREAD;
int programs_count = 1;
/// Guards the above. Recursive, since a signal's handler may fork or exit.
std::recursive_mutex mutex;
/// The threads of all sessions.
std::atomic<int> admitted = 0;
/// No visit starts while this is set, which it is only under the mutex.
std::atomic<bool> is_closed = false;
std::atomic<int> visits = 0;
thread_local bool is_visiting = false;

void set_global_count(int count) {
  // After a fork the function starts OpenBLAS's threads anew, and ends the process if it cannot.
  if (&blas_cpu_number != nullptr) {
    blas_cpu_number = count;
  } else {
    openblas_set_num_threads(count);
  }
}

void dismiss(int threads) {
  admitted -= threads;
  // A count that is no longer 1 is the program's newer choice.
  if (admitted == 0 && programs_count != 1 && openblas_get_num_threads() == 1)
    set_global_count(programs_count);
  admitted.notify_all();
}

void close_and_drain() {
  mutex.lock();
  is_closed = true;
  while (visits > (is_visiting ? 1 : 0)) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void reopen_in_parent() {
  is_closed = false;
  mutex.unlock();
}

void reopen_in_child() {
  std::construct_at(&mutex);  // its owner's id was the parent's
  is_closed = false;
  visits = 0;
  if (admitted > 0) dismiss(admitted);
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(close_and_drain, reopen_in_parent, reopen_in_child);
}

/// Runs after the program's exit handlers and before OpenBLAS's destructor. Other threads that
/// come to OpenBLAS then wait for the process to end.
[[gnu::destructor]] void close_for_good() { close_and_drain(); }

}  // namespace

Session::Session(int wanted_threads) {
  std::unique_lock lock(mutex);
  if (is_closed) fail(Status::internal_error, "the process is exiting, and OpenBLAS has shut down");
  while (true) {
    const int others = admitted;
    if (buffers.could_grow_to(others + wanted_threads)) {
      is_closed = true;  // a visit would find no buffer free
      buffers.grow_to(others + wanted_threads);
      is_closed = false;
    }
    threads_ = std::min(wanted_threads, buffers.count() - others);
    if (threads_ > 0) break;
    if (others == 0)
      fail(Status::out_of_memory, "no memory for OpenBLAS's buffer of {} MiB", buffer_bytes >> 20);
    lock.unlock();
    admitted.wait(others);
    lock.lock();
  }
  if (admitted == 0 && has_global_count) {
    programs_count = openblas_get_num_threads();
    if (programs_count != 1) set_global_count(1);
  }
  admitted += threads_;
}

Session::~Session() {
  const std::scoped_lock lock(mutex);
  dismiss(threads_);
}

Visit::Visit() {
  is_visiting = true;
  ++visits;
  if (!is_closed) return;
  --visits;
  is_visiting = false;
  const std::scoped_lock lock(mutex);
  is_visiting = true;
  ++visits;
}

Visit::~Visit() {
  --visits;
  is_visiting = false;
}

}  // namespace cliffless::cpu::openblas
