#include "collector/flusher.hpp"

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "collector/activity.hpp"
#include "collector/log.hpp"

namespace cliffless::collector {
namespace {

constexpr long period_nanoseconds = 50'000'000;

pid_t owner = 0;  // a forked child has our handlers, but not our thread
sem_t last_flush_is_due;
std::atomic<bool> has_finished = false;

bool wait_for_turn() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  time.tv_nsec += period_nanoseconds;
  time.tv_sec += time.tv_nsec / 1'000'000'000;
  time.tv_nsec %= 1'000'000'000;
  return sem_clockwait(&last_flush_is_due, CLOCK_MONOTONIC, &time) == 0;
}

void keep_flushing() {
  for (bool is_last = false; !is_last;) {
    is_last = wait_for_turn();
    log().flush();  // first, in case CUPTI waits for a thread that has crashed
    guarded("Some records were lost", [is_last] { flush_activity(is_last); });
    log().flush();
  }
  has_finished = true;
}

/// Safe in a signal handler: another thread does the work, and may never get the locks it needs.
void finish(int most_milliseconds) {
  if (getpid() != owner) return;
  sem_post(&last_flush_is_due);
  for (int waited = 0; !has_finished && waited < most_milliseconds; ++waited) poll(nullptr, 0, 1);
}

void on_fatal_signal(int signal) {
  // A handler that the program installed later may call the one that it replaced. Then the program
  // decides, unless to return would only repeat the fault.
  struct sigaction current{};
  sigaction(signal, nullptr, &current);
  const bool is_fault =
      signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
  if (current.sa_handler != on_fatal_signal && !is_fault) return;
  finish(1'000);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_fatal_signals() {
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGTERM}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_fatal_signal;
    action.sa_flags = SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

void start_flusher() {
  owner = getpid();
  sem_init(&last_flush_is_due, 0, 0);
  // The thread inherits the mask, so that it takes none of the program's signals.
  sigset_t all;
  sigset_t given;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &given);
  guarded("Nothing was recorded", [] { std::thread(keep_flushing).detach(); });
  pthread_sigmask(SIG_SETMASK, &given, nullptr);
  std::atexit([] { finish(10'000); });
  catch_fatal_signals();
}

}  // namespace cliffless::collector
