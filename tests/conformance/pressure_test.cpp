// A long mixed load, and a card that is full. Each needs the GPU to itself, and a fresh process.
#include <deque>
#include <future>

#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/gemm_trial.hpp"
#include "support/modular_trial.hpp"
#include "support/transpose_trial.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

using Pressure = DeviceTest;

std::size_t free_bytes() {
  must(cudaDeviceSynchronize());
  std::size_t free = 0;
  std::size_t total = 0;
  must(cudaMemGetInfo(&free, &total));
  return free;
}

/// Calls of every kind, whose results do not depend on how often they run.
class Load {
 public:
  Load(Device device, std::uint64_t seed)
      : random_(seed),
        powers_case_(awkward_case(random_, Operation::powmod, {.modulus_bits = 1024}, 101)),
        powers_(device, powers_case_),
        transposition_(device, {.rows = 301, .cols = 507, .seed = seed}) {
    for (GemmCase x : typical_cases()) {
      x.seed = seed;
      x.beta.value = 0;
      products_.emplace_back(device, x);
    }
  }

  void run(Stream stream) const {
    const Context context = Context::cuda(stream);
    for (const GemmTrial& product : products_) product.run(context);
    transposition_.run(context);
    powers_.run(context);
  }

  void expect_right() const {
    for (const GemmTrial& product : products_) EXPECT_TRUE(product.is_right());
    EXPECT_TRUE(transposition_.is_right());
    EXPECT_TRUE(powers_.is_right(expected_results(powers_case_)));
  }

 private:
  Random random_;
  ModularCase powers_case_;
  ModularTrial powers_;
  TransposeTrial transposition_;
  std::vector<GemmTrial> products_;
};

TEST_P(Pressure, AMixedLoadOnManyStreamsTakesNoMoreMemoryAsItGoesOn) {
  constexpr int thread_count = 6;
  std::deque<Load> loads;
  for (int thread = 0; thread < thread_count; ++thread) loads.emplace_back(device(), thread);
  const OwnedStream shared = make_stream();
  const auto run = [&](int rounds) {
    std::vector<std::future<void>> threads;
    threads.reserve(thread_count);
    for (int thread = 0; thread < thread_count; ++thread) {
      threads.push_back(std::async(std::launch::async, [&, thread] {
        for (int round = 0; round < rounds; ++round) {
          const OwnedStream own = make_stream();
          Stream stream = thread % 2 == 0 ? shared.get() : own.get();
          loads[thread].run(stream);
          must(cudaStreamSynchronize(stream));
        }
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
  };
  run(30);
  const std::size_t before = free_bytes();
  run(300);
  // The pools may yet meet a new peak. A leak of a call's scratch memory would be gigabytes.
  EXPECT_GE(free_bytes() + (std::size_t{256} << 20), before);
  for (const Load& load : loads) load.expect_right();
}

TEST_P(Pressure, AFullCardGivesAnErrorFromWhichTheCallerCanGoOn) {
  const Context gpu = context();
  const GemmTrial needy(device(), {.m = 5, .n = 1, .k = 200'000});
  const GemmTrial frugal(device(), small_case());
  ASSERT_GT(plan_gemm(gpu, needy.a.view(), needy.b.view(), needy.c.view()).scratch_bytes, 0);
  std::vector<std::unique_ptr<void, decltype(&cudaFree)>> hoard;
  for (std::size_t bytes = std::size_t{1} << 36; bytes >= 1 << 20; bytes /= 2) {
    for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;)
      hoard.emplace_back(memory, cudaFree);
  }
  cudaGetLastError();
  EXPECT_TRUE(fails(Status::out_of_memory, "scratch memory", [&] { needy.run(gpu); }));
  EXPECT_TRUE(needy.is_untouched());
  EXPECT_TRUE(frugal.passes(gpu));
  hoard.clear();
  EXPECT_TRUE(needy.passes(gpu));
}

CLIFFLESS_TEST_ON(Pressure, Device::cuda);

}  // namespace
}  // namespace cliffless::test
