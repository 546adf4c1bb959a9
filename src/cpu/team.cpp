#include "cpu/team.hpp"

#include <new>

#include "cpu/thread.hpp"

namespace cliffless::cpu {

Team::~Team() {
  for (const auto& worker : offer(nullptr, started_)) pthread_join(worker->thread, nullptr);
}

bool Team::grow_to(int workers) {
  while (started_ < workers && start_worker()) ++started_;
  return started_ >= workers;
}

void Team::run(Shares& shares, int threads) {
  const int members = grow_to(threads - 1) ? threads : started_ + 1;
  unfinished_.store(members, std::memory_order_relaxed);
  const auto workers = offer(&shares, members - 1);
  shares.run(0, members);

  // Taking back what a worker has not begun spares the wait for one that is asleep or has no core.
  int finished = 1;
  for (const auto& worker : workers) {
    if (!worker->offer.try_reset()) continue;
    shares.run(worker->member, members);
    ++finished;
  }
  if (unfinished_.fetch_sub(finished) > finished) all_finished_.wait();
}

bool Team::start_worker() {
  try {
    workers_.resize(started_);
    workers_.push_back(std::make_unique<Worker>());
  } catch (const std::bad_alloc&) {
    return false;
  }
  Worker& worker = *workers_.back();
  worker.member = started_ + 1;
  worker.team = this;
  return start_thread(worker.thread, serve, &worker);
}

std::span<const std::unique_ptr<Team::Worker>> Team::offer(Shares* shares, int workers) {
  const auto chosen = std::span(workers_).first(workers);
  for (const auto& worker : chosen) {
    worker->shares = shares;
    worker->members = workers + 1;
    worker->offer.set();
  }
  for (const auto& worker : chosen) worker->offer.wake();
  return chosen;
}

void* Team::serve(void* argument) {
  Worker& worker = *static_cast<Worker*>(argument);
  Team& team = *worker.team;
  pthread_setname_np(pthread_self(), "cliffless");
  for (worker.offer.wait(); worker.shares != nullptr; worker.offer.wait()) {
    worker.shares->run(worker.member, worker.members);
    if (--team.unfinished_ == 0) {
      team.all_finished_.set();
      team.all_finished_.wake();
    }
  }
  return nullptr;
}

}  // namespace cliffless::cpu
