// A long mixed load, and a card that is full. Each needs the GPU to itself, and a fresh process.
#include <deque>
#include <future>

#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/fresh_process.hpp"
#include "support/gemm_trial.hpp"
#include "support/modular_trial.hpp"
#include "support/transpose_trial.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

using Pressure = DeviceTest;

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
  const std::int64_t before = free_bytes();
  run(300);
  // The pools may yet meet a new peak. A leak of a call's scratch memory would be gigabytes.
  EXPECT_GE(free_bytes() + (256 << 20), before);
  for (const Load& load : loads) load.expect_right();
}

TEST_P(Pressure, AFullCardGivesAnErrorFromWhichTheCallerCanGoOn) {
  const Context gpu = context();
  const GemmTrial needy(device(), {.m = 5, .n = 1, .k = 200'000});
  const GemmTrial frugal(device(), small_case());
  ASSERT_GT(plan_gemm(gpu, needy.a.view(), needy.b.view(), needy.c.view()).scratch_bytes, 0);
  auto hoard = fill_card();
  EXPECT_TRUE(fails(Status::out_of_memory, "scratch memory", [&] { needy.run(gpu); }));
  EXPECT_TRUE(needy.is_untouched());
  EXPECT_TRUE(frugal.passes(gpu));
  hoard.clear();
  EXPECT_TRUE(needy.passes(gpu));
}

TEST_P(Pressure, AFirstContextThatAFullCardRefusesCanBeMadeLater) {
  in_fresh_process([] {
    const GemmTrial trial(Device::cuda, small_case());
    auto hoard = fill_card();
    EXPECT_TRUE(fails(Status::out_of_memory, "", [] { Context::cuda(); }));
    hoard.clear();
    for (const GemmCase& gemm_case : typical_cases())
      EXPECT_TRUE(conforms(Device::cuda, gemm_case));
  });
}

/// Of zeros, too large to check, and in need of scratch memory in every way that there is.
class HungryCalls {
 public:
  HungryCalls() { must(cudaMemset(memory_.get(), 0, 3 * operand_bytes)); }

  void run(const Context& context) const {
    multiply<BFloat16>(context, 8193, 8193, 4097);
    multiply<float>(context, 4096, 4096, 4096, Precision::split);
    multiply<float>(context, 3, 3, 2'000'000);
    multiply<float>(context, 256, 256, 200'000);
  }

 private:
  static constexpr std::size_t operand_bytes = 256 << 20;

  template <class T>
  void multiply(const Context& context, int m, int n, int k, Precision precision = {}) const {
    const auto operand = [&](int index, int rows, int cols) {
      return col_major(
          reinterpret_cast<T*>(static_cast<char*>(memory_.get()) + index * operand_bytes), rows,
          cols);
    };
    gemm(context, operand(0, m, k), operand(1, k, n), operand(2, m, n), {.precision = precision});
  }

  DeviceMemory memory_ = allocate(3 * operand_bytes);
};

TEST_P(Pressure, MemoryComesBackWhenContextsAreGoneAndWorkIsDone) {
  in_fresh_process([] {
    const HungryCalls calls;
    std::vector<OwnedStream> streams;
    while (streams.size() < 16) streams.push_back(make_stream());
    const std::int64_t before = free_bytes();
    for (const bool work_ends_first : {true, false}) {
      std::vector<Context> contexts;
      for (const OwnedStream& stream : streams)
        calls.run(contexts.emplace_back(Context::cuda(stream.get())));
      if (work_ends_first) must(cudaDeviceSynchronize());
      contexts.clear();
      std::size_t free = 0;
      std::size_t total = 0;
      if (!work_ends_first) must(cudaDeviceSynchronize());
      must(cudaMemGetInfo(&free, &total));
      EXPECT_LE(before - static_cast<std::int64_t>(free), 64 << 20) << work_ends_first;
    }
  });
}

TEST_P(Pressure, MemoryComesBackAfterAGraph) {
  in_fresh_process([] {
    const HungryCalls calls;
    const OwnedStream stream = make_stream();
    const std::int64_t before = free_bytes();
    {
      const Context context = Context::cuda(stream.get());
      const auto graph = instantiate(capture(stream.get(), [&] { calls.run(context); }).get());
      must(cudaGraphLaunch(graph.get(), stream.get()));
      must(cudaDeviceSynchronize());
    }
    EXPECT_LE(before - free_bytes(), 64 << 20);
  });
}

TEST_P(Pressure, MemoryComesBackAfterAReset) {
  in_fresh_process([] {
    const std::int64_t before = free_bytes();
    std::vector<Context> outliving;
    for (int round = 0; round < 4; ++round) {
      HungryCalls().run(outliving.emplace_back(Context::cuda()));
      must(cudaDeviceReset());
    }
    const Context fresh = Context::cuda();
    EXPECT_LE(before - free_bytes(), 64 << 20);
  });
}

CLIFFLESS_TEST_ON(Pressure, Device::cuda);

}  // namespace
}  // namespace cliffless::test
