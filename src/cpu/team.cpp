#include "cpu/team.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cpu/event.hpp"
#include "cpu/thread.hpp"

namespace cliffless::cpu {
namespace {

/// The calling thread, which is member 0, and its workers.
class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    is_ending_ = true;
    offer_to(first_workers(started_));
    for (const auto& worker : first_workers(started_)) pthread_join(worker->thread, nullptr);
  }

  /// For a forked child, which has none of their threads.
  void forget_workers() { started_ = 0; }

  void run(const Shares& shares, int threads) {
    while (started_ < threads - 1 && start_worker()) ++started_;
    const Workers workers = first_workers(std::min(started_, threads - 1));
    shares_ = shares;
    members_ = static_cast<int>(workers.size()) + 1;
    fegetmode(&float_mode_);
    unfinished_.store(members_, std::memory_order_relaxed);
    offer_to(workers);

    run_shares_of(0);
    // Not waiting for a worker that is slow to wake, or has no core, bounds the call at serial
    // time.
    int finished = 1;
    for (const auto& worker : workers) {
      if (!worker->offer.try_reset()) continue;
      run_shares_of(worker->member);
      ++finished;
    }
    if ((unfinished_ -= finished) > 0) all_finished_.wait();

    if (!failure_) return;
    has_failed_.clear();
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct Worker {
    Event offer;
    Team* team = nullptr;
    int member = 0;
    pthread_t thread{};
  };
  using Workers = std::span<const std::unique_ptr<Worker>>;

  [[nodiscard]] Workers first_workers(int count) const { return Workers(workers_).first(count); }

  static void offer_to(Workers workers) {
    for (const auto& worker : workers) worker->offer.set();
    for (const auto& worker : workers) worker->offer.wake();
  }

  bool start_worker() {
    try {
      workers_.resize(started_);
      workers_.push_back(std::make_unique<Worker>());
    } catch (const std::bad_alloc&) {
      return false;
    }
    Worker& worker = *workers_.back();
    worker.team = this;
    worker.member = started_ + 1;
    return start_thread(worker.thread, serve, &worker);
  }

  static void* serve(void* argument) {
    Worker& worker = *static_cast<Worker*>(argument);
    Team& team = *worker.team;
    pthread_setname_np(pthread_self(), "cliffless");
    for (worker.offer.wait(); !team.is_ending_; worker.offer.wait()) {
      // Rounding and flushing to zero must not depend on which thread takes a share.
      fesetmode(&team.float_mode_);
      team.run_shares_of(worker.member);
      if (--team.unfinished_ == 0) {
        team.all_finished_.set();
        team.all_finished_.wake();
      }
    }
    return nullptr;
  }

  void run_shares_of(int member) {
    try {
      for (int share = member; share < shares_.count; share += members_)
        shares_.run(shares_.data, share);
    } catch (...) {
      if (!has_failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  // What workers read, in one cache line.
  Shares shares_{};
  int members_ = 1;
  femode_t float_mode_{};
  bool is_ending_ = false;
  std::atomic_flag has_failed_;
  std::exception_ptr failure_;

  Event all_finished_;
  std::atomic<int> unfinished_ = 0;
  int started_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
};

std::optional<pthread_key_t> make_key();

/// Unlike a thread_local, a key's value outlasts exit handlers and thread-local destructors.
const std::optional<pthread_key_t> team_key = make_key();

Team* existing_team() {
  return team_key ? static_cast<Team*>(pthread_getspecific(*team_key)) : nullptr;
}

std::optional<pthread_key_t> make_key() {
  const auto in_child = [] {
    if (Team* team = existing_team()) team->forget_workers();
  };
  const auto end_team = [](void* team) { delete static_cast<Team*>(team); };
  pthread_key_t key{};
  if (pthread_atfork(nullptr, nullptr, in_child) != 0 || pthread_key_create(&key, end_team) != 0)
    return std::nullopt;
  return key;
}

Team* own_team() {
  if (Team* team = existing_team(); team != nullptr || !team_key) return team;
  std::unique_ptr<Team> team(new (std::nothrow) Team);
  return pthread_setspecific(*team_key, team.get()) == 0 ? team.release() : nullptr;
}

}  // namespace

int allowed_threads(int wanted) {
  const bool may_nest = omp_get_active_level() < omp_get_max_active_levels();
  return may_nest ? std::min(wanted, omp_get_thread_limit()) : 1;
}

void run_on_team(const Shares& shares) {
  if (Team* team = own_team()) return team->run(shares, allowed_threads(shares.count));
  Team().run(shares, 1);
}

}  // namespace cliffless::cpu
