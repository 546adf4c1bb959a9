// The CPU back end through a process's life: forks, signals, and the end of threads and of it all.
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "cliffless/measure.hpp"
#include "fresh_process.hpp"
#include "products.hpp"

namespace cliffless::cpu_test {
namespace {

/// A context, and the bits that it gave at first.
class Witness {
 public:
  void require_same_bits() const {
    REQUIRE(small_products().compute(context_) == small_);
    REQUIRE(large_product().compute(context_) == large_);
  }

 private:
  Context context_ = Context::cpu({.threads = 4});
  std::vector<float> small_ = small_products().compute(context_);
  std::vector<float> large_ = large_product().compute(context_);
};

bool is_running(pid_t thread) {
  std::string stat;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), stat);
  return stat.find(") R ") != std::string::npos;
}

template <class Body>
void in_child(const Body& body) {
  // A thread that is still starting may hold a lock of the sanitizer's, which the child inherits.
  while (is_sanitized && std::ranges::any_of(other_threads(), is_running)) usleep(1'000);
  const pid_t child = fork();
  if (child == 0) {
    alarm(seconds_of_a_hang);
    body();
    _exit(0);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/// The program sets OpenMP's count, and so gets a team of that size.
void run_programs_region(int size) {
  omp_set_num_threads(size);
  std::atomic<int> members = 0;
#pragma omp parallel
  ++members;
  REQUIRE(members == size);
}

/// Returns when each of the callers has made a call. They go on until the process ends.
void keep_openblas_busy(int callers, int threads_each) {
  static std::atomic<int> started = 0;
  for (int caller = 0; caller < callers; ++caller) {
    std::thread([context = Context::cpu({.threads = threads_each})] {
      Product product(300, 300, 1);
      product.compute(context);
      for (++started;;) product.compute(context);
    }).detach();
  }
  while (started < callers) std::this_thread::yield();
}

TEST(CpuFork, ChildrenAndGrandchildrenGetThreadsOfTheirOwn) {
  in_fresh_process([] {
    const Witness witness;
    const auto compute_on_threads = [&] {
      witness.require_same_bits();
      REQUIRE(other_threads().size() == 3);
    };
    in_child([&] {
      compute_on_threads();
      in_child(compute_on_threads);
    });
    witness.require_same_bits();
  });
}

TEST(CpuFork, AThreadThatHasNotComputedMayFork) {
  in_fresh_process([] {
    const Witness witness;
    std::jthread([&] { in_child([&] { witness.require_same_bits(); }); }).join();
  });
}

TEST(CpuFork, TheProgramsOwnOpenMpThreadsAreNotMissed) {
  in_fresh_process([] {
    run_programs_region(4);
    const Witness witness;
    in_child([&] {
      witness.require_same_bits();
      const auto context = Context::cpu({.threads = 4});
      Product product = small_products();
      REQUIRE(measure(context, [&] { product.compute(context); }, {.seconds = 0.01}).samples > 0);
    });
  });
}

TEST(CpuFork, TheProgramsFirstRegionMayBeInTheChild) {
  in_fresh_process([] {
    omp_set_num_threads(4);
    for (int idle = 0; idle < 4; ++idle) std::thread(pause).detach();  // these look like a team
    const Witness witness;
    REQUIRE(omp_get_max_threads() == 4);
    in_child([] { run_programs_region(4); });
  });
}

TEST(CpuFork, OtherThreadsMayBeInsideACall) {
  if (is_sanitized) GTEST_SKIP() << "a child may inherit a held lock of the sanitizer's allocator";
  in_fresh_process([] {
    const Witness witness;
    keep_openblas_busy(5, 16);  // more than it has buffers for
    for (int forks = 0; forks < 20; ++forks) in_child([&] { witness.require_same_bits(); });
  });
}

TEST(CpuExit, ExitHandlersAndDestructorsMayCall) {
  struct Late {
    Witness witness;
    ~Late() noexcept(false) { witness.require_same_bits(); }
  };
  in_fresh_process([] {
    std::atexit([] { Witness().require_same_bits(); });
    static const Late at_exit;
    const auto call_at_threads_end = [] { thread_local const Late late; };
    std::jthread(call_at_threads_end).join();
    call_at_threads_end();
    std::exit(0);
  });
}

TEST(CpuExit, OtherThreadsMayBeInsideACall) {
  in_fresh_process([] {
    keep_openblas_busy(2, 2);
    // Streams are flushed after all destructors. This one's flush gives the callers time to crash.
    const auto linger = [](void*, const char*, std::size_t bytes) -> ssize_t {
      usleep(200'000);
      return static_cast<ssize_t>(bytes);
    };
    std::fputc(0, fopencookie(nullptr, "w", {nullptr, linger, nullptr, nullptr}));
    std::exit(0);
  });
}

TEST(CpuExit, ASignalsHandlerMayExitInTheMiddleOfACall) {
  in_fresh_process([] {
    const auto context = Context::cpu({.threads = 2});
    Product product(1'000, 4'000, 1);
    product.compute(context);
    std::signal(SIGALRM, [](int) { std::exit(0); });  // NOLINT(bugprone-signal-handler)
    ualarm(5'000, 0);
    while (true) product.compute(context);
  });
}

TEST(CpuWorkers, EndWithTheirCaller) {
  in_fresh_process([] {
    const NewThreads threads;
    std::jthread([&] {
      const NewThreads workers;
      const Witness witness;
      REQUIRE(workers.ids().size() == 3);
    }).join();
    // A thread that was joined is listed for a moment longer.
    while (!threads.ids().empty()) std::this_thread::yield();
  });
}

TEST(CpuWorkers, AreNotStartedInsideARegionThatMayNotNest) {
  in_fresh_process([] {
    omp_set_max_active_levels(1);
    const NewThreads threads;
#pragma omp parallel num_threads(2)
    Witness().require_same_bits();
    REQUIRE(threads.ids().size() == 1);
  });
}

TEST(CpuWorkers, AreNotStartedBesideTheProgramsOpenMpTeam) {
  in_fresh_process([] {
    run_programs_region(4);
    const NewThreads threads;
    const std::vector<float> borrowed = small_products().compute(Context::cpu());
    // Those that tried for room are listed for a moment longer.
    while (!threads.ids().empty()) std::this_thread::yield();
    std::jthread([&] {
      REQUIRE(small_products().compute(Context::cpu({.threads = 4})) == borrowed);
    }).join();
  });
}

TEST(CpuWorkers, LeaveSignalsToTheProgram) {
  in_fresh_process([] {
    in_child([] {  // which has no thread of OpenBLAS's
      const Witness witness;
      sigset_t signals;
      sigemptyset(&signals);
      sigaddset(&signals, SIGTERM);
      pthread_sigmask(SIG_BLOCK, &signals, nullptr);
      kill(getpid(), SIGTERM);
      REQUIRE(sigwaitinfo(&signals, nullptr) == SIGTERM);
    });
  });
}

TEST(CpuWorkers, DoNotInheritTheCallersBinding) {
  setenv("OMP_PROC_BIND", "true", 1);
  in_fresh_process([] {
    const NewThreads threads;
    const Witness witness;
    REQUIRE(threads.ids().size() == 3);
    for (const pid_t worker : threads.ids()) {
      cpu_set_t cores;
      sched_getaffinity(worker, sizeof cores, &cores);
      REQUIRE(CPU_COUNT(&cores) >= omp_get_num_places());
    }
  });
  unsetenv("OMP_PROC_BIND");
}

}  // namespace
}  // namespace cliffless::cpu_test
