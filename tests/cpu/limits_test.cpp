// The CPU back end in a process that is short of threads or of memory.
#include <omp.h>
#include <sys/resource.h>

#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>
#include <vector>

#include "fresh_process.hpp"
#include "products.hpp"

namespace cliffless::cpu_test {
namespace {

/// Lowers a soft limit while it lasts.
class Limit {
 public:
  Limit(int resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lowered{value, before_.rlim_max};
    REQUIRE(setrlimit(resource, &lowered) == 0);
  }
  ~Limit() { setrlimit(resource_, &before_); }
  Limit(const Limit&) = delete;
  Limit& operator=(const Limit&) = delete;

 private:
  int resource_;
  rlimit before_{};
};

Limit leave_mebibytes(rlim_t mebibytes) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return {RLIMIT_AS, pages * getpagesize() + (mebibytes << 20)};
}

/// Returns whether a call under the limit had enough memory. If so, it must have got fewer threads
/// than a call afterwards, and the same bits.
template <class MakeLimit>
bool succeeds_under(const MakeLimit& make_limit, Product product) {
  const auto context = Context::cpu({.threads = 8});
  const NewThreads threads;
  const std::vector<float>* result = nullptr;
  try {
    const Limit limit = make_limit();
    result = &product.compute(context);
  } catch (const Error& error) {
    REQUIRE(error.status() == Status::out_of_memory);
  }
  REQUIRE(threads.ids().size() < 7);
  const std::vector<float> limited = result != nullptr ? *result : std::vector<float>();
  REQUIRE((product.compute(context) == limited) == (result != nullptr));
  small_products().compute(context);  // a serial OpenBLAS takes only one thread
  REQUIRE(threads.ids().size() == 7);
  return result != nullptr;
}

TEST(CpuLimits, WithoutLeaveToStartAThreadTheCallerDoesItAll) {
  in_fresh_process([] {
    constexpr uid_t nobody = 65534;
    if (getuid() == 0) REQUIRE(setuid(nobody) == 0);  // the limit does not bind root
    const auto no_threads = [] { return Limit(RLIMIT_NPROC, 0); };
    REQUIRE(succeeds_under(no_threads, large_product()));
  });
}

class CpuMemory : public testing::Test {
  void SetUp() override {
    if (is_sanitized) GTEST_SKIP() << "the sanitizer ends a process in which it cannot map memory";
  }
};

TEST_F(CpuMemory, WithRoomForFewStacksOrNoneTheBitsAreTheSame) {
  for (const int mebibytes : {1, 9, 20}) {
    in_fresh_process([&] {
      const auto limit = [&] { return leave_mebibytes(mebibytes); };
      REQUIRE(succeeds_under(limit, small_products()));
    });
  }
}

TEST_F(CpuMemory, AnOpenMpTeamThatHasEndedIsNotStartedAgain) {
  in_fresh_process([] {
    omp_set_num_threads(8);
#pragma omp parallel
    small_products();
    small_products().compute(Context::cpu());
    omp_pause_resource_all(omp_pause_hard);
    // Idle threads take the stacks that the C library has kept, and look like a team.
    for (int idle = 0; idle < 8; ++idle) std::thread(pause).detach();
    usleep(100'000);  // until the library looks for a team again
    REQUIRE(succeeds_under([] { return leave_mebibytes(1); }, small_products()));
  });
}

TEST_F(CpuMemory, WithRoomForFewOfOpenBlasBuffersTheBitsAreTheSame) {
  for (const int mebibytes : {140, 420}) {
    in_fresh_process([&] {
      const auto limit = [&] { return leave_mebibytes(mebibytes); };
      REQUIRE(succeeds_under(limit, large_product()));
    });
  }
}

TEST_F(CpuMemory, WithRoomForNoneOfOpenBlasBuffersTheCallFails) {
  in_fresh_process([] {
    const auto limit = [] { return leave_mebibytes(20); };
    REQUIRE(!succeeds_under(limit, large_product()));
  });
}

TEST_F(CpuMemory, WithAFullHeapANewThreadsCallFails) {
  in_fresh_process([] {
    const auto context = Context::cpu({.threads = 1});
    large_product().compute(context);
    std::jthread([&] {
      std::vector<float> x(3 * 200 * 200);
      const auto matrix = [&](int index) {
        return col_major(&x[index * 200 * 200], 200, 200).raw();
      };
      const cliffless_view views[] = {matrix(0), matrix(1), matrix(2)};
      const Limit limit = leave_mebibytes(0);
      // Each block holds the one before, or the compiler would drop the calls.
      static void* blocks = nullptr;
      for (const int bytes : {1 << 20, 1 << 10, 8}) {
        while (void* block = std::malloc(bytes))
          *static_cast<void**>(block) = std::exchange(blocks, block);
      }
      REQUIRE(cliffless_gemm(context.raw(), &views[0], &views[1], &views[2], nullptr) ==
              CLIFFLESS_OUT_OF_MEMORY);
    }).join();
  });
}

}  // namespace
}  // namespace cliffless::cpu_test
