#include "cpu/openmp_team.hpp"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <vector>

#include "cpu/process.hpp"
#include "cpu/team.hpp"

namespace cliffless::cpu {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds time_between_looks{50};

/// The team's size while all its threads last, else 0. A region of this size starts no thread.
std::atomic<int> known_size = 0;
/// Its destructor tells when one of them ends.
pthread_key_t member_key;

bool watch_members_and_forks();
/// Not in a forked child, where libgomp would wait for its parent's threads.
bool may_borrow = watch_members_and_forks();

bool watch_members_and_forks() {
  return pthread_key_create(&member_key, [](void*) { known_size = 0; }) == 0 &&
         pthread_atfork(nullptr, nullptr, [] { may_borrow = false; }) == 0;
}

bool is_main_thread() {
  thread_local const bool is_main = gettid() == getpid();
  return is_main;
}

/// OpenMP does not say whether a team exists, so this runs a region and sees who comes.
void meet_team(int size, const std::vector<pid_t>& old_threads) {
  // Where none exists libgomp starts one, and that must not fail.
  if (!Team().grow_to(2 * size)) return;
  std::atomic<int> old_members = 0;
  known_size = size;
#pragma omp parallel num_threads(size)
  {
    if (omp_get_num_threads() != size || pthread_setspecific(member_key, &known_size) != 0)
      known_size = 0;
    if (std::ranges::count(old_threads, gettid()) > 0) ++old_members;
  }
  if (old_members > 1) return;
  // A team that only we had started would hang the program's regions in a forked child.
  known_size = 0;
  omp_pause_resource_all(omp_pause_soft);
}

void look_for_team(int size, int own_workers) {
  static Clock::time_point next_look;
  static int threads_without_team = 0;
  if (Clock::now() < next_look) return;
  next_look = Clock::now() + time_between_looks;

  const std::vector<pid_t> threads = threads_of_process();
  const int programs_threads = static_cast<int>(threads.size()) - own_workers;
  if (programs_threads < size || programs_threads == threads_without_team) return;
  if (!is_forked_process() && program_links_openmp()) meet_team(size, threads);
  threads_without_team = known_size == size ? 0 : programs_threads;
}

}  // namespace

bool run_on_openmp_team(Shares& shares, int own_workers) {
  const int size = omp_get_max_threads();
  if (!may_borrow || shares.count() > size || omp_get_level() > 0 || omp_get_dynamic() != 0 ||
      !is_main_thread())
    return false;
  try {
    if (known_size != size) look_for_team(size, own_workers);
  } catch (const std::exception&) {
    return false;  // no /proc, or no memory
  }
  if (known_size != size) return false;

  // The whole team even for a few shares: libgomp ends the threads that a region leaves out.
#pragma omp parallel num_threads(size)
  shares.run(omp_get_thread_num(), omp_get_num_threads());
  return true;
}

}  // namespace cliffless::cpu
