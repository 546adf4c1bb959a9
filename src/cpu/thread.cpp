#include "cpu/thread.hpp"

#include <omp.h>
#include <sched.h>

#include <array>
#include <csignal>

#include "cpu/address_space.hpp"

namespace cliffless::cpu {
namespace {

std::size_t default_stack_bytes() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

/// Signals to the process are for the program's threads. A thread's own faults and a profiler's
/// ticks must still reach their handlers.
sigset_t signals_to_block() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
    sigdelset(&signals, own);
  return signals;
}

/// Under OMP_PROC_BIND the caller is bound to one place, which a new thread inherits.
void allow_all_places(pthread_t thread) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  std::array<int, CPU_SETSIZE> ids{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, ids.data());
    for (int i = 0; i < count; ++i) CPU_SET(ids[i], &cores);
  }
  pthread_setaffinity_np(thread, sizeof cores, &cores);
}

}  // namespace

bool start_thread(pthread_t& thread, void* (*run)(void*), void* argument) {
  // A stack that took the last of the memory would make the call fail.
  if (!has_room_for(default_stack_bytes())) return false;

  const sigset_t blocked = signals_to_block();
  sigset_t callers;
  pthread_sigmask(SIG_SETMASK, &blocked, &callers);
  const bool has_started = pthread_create(&thread, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);

  if (has_started && omp_get_proc_bind() != omp_proc_bind_false) allow_all_places(thread);
  return has_started;
}

}  // namespace cliffless::cpu
