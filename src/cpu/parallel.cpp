#include "cpu/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <memory>
#include <new>
#include <optional>

#include "cpu/openmp_team.hpp"
#include "cpu/team.hpp"

namespace cliffless::cpu {
namespace {

std::optional<pthread_key_t> make_key();

/// Each calling thread's team. A thread_local would be gone when exit handlers and other
/// thread-local destructors run.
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

void run_in_parallel(Shares& shares) {
  if (Team* team = own_team(); team == nullptr) {
    shares.run(0, 1);
  } else if (!run_on_openmp_team(shares, team->workers())) {
    team->run(shares, allowed_threads(shares.count()));
  }
  shares.throw_if_failed();
}

}  // namespace cliffless::cpu
