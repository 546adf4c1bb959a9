// Choosing a back end, and sharing it among threads.
#include <array>
#include <future>
#include <latch>

#include "support/errors.hpp"
#include "support/gemm_trial.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

TEST(Contexts, AnAbsentGpuIsAnErrorAndNotAFallback) {
  EXPECT_TRUE(fails(Status::no_device, "",
                    [] { Context::cuda(nullptr, {.device = cuda_device_count()}); }));
  if (!gpu_is_present()) {
    EXPECT_TRUE(fails(Status::no_device, "CUDA", [] { Context::cuda(); }));
  }
}

TEST(Contexts, AutomaticPrefersAGpu) {
  EXPECT_EQ(cuda_device_count() > 0, gpu_is_present());
  EXPECT_EQ(Context::automatic().is_cuda(), gpu_is_present());
}

TEST(Contexts, BadOptionsAreRefused) {
  alignas(256) static std::array<std::byte, 512> memory;
  const Allocator allocator = {[](void*, std::size_t, Stream) -> void* { return nullptr; },
                               [](void*, void*, std::size_t, Stream) {}, nullptr};
  const auto refuses = [](std::string_view text, const CudaOptions& options) {
    return is_refused(text, [&] { Context::cuda(nullptr, options); });
  };
  EXPECT_TRUE(is_refused("threads is -1", [] { Context::cpu({.threads = -1}); }));
  EXPECT_TRUE(refuses("device is -2", {.device = -2}));
  EXPECT_TRUE(refuses("workspace is null", {.workspace_bytes = 256}));
  EXPECT_TRUE(refuses("aligned to 256", {.workspace = &memory[16], .workspace_bytes = 256}));
  EXPECT_TRUE(refuses("allocator", {.allocator = {allocator.allocate, nullptr, nullptr}}));
  EXPECT_TRUE(refuses("both set", {.workspace = memory.data(), .allocator = allocator}));
}

using EachContext = DeviceTest;

TEST_P(EachContext, DescribesItself) {
  const bool is_cuda = device() == Device::cuda;
  EXPECT_EQ(context().is_cuda(), is_cuda);
  EXPECT_EQ(context().device(), is_cuda ? 0 : -1);
  EXPECT_EQ(context().threads() == 0, is_cuda);
  EXPECT_EQ(context().stream(), nullptr);
}

TEST_P(EachContext, PlansWithoutRunning) {
  for (const GemmCase& gemm_case : typical_cases()) {
    const GemmTrial trial(device(), gemm_case);
    const Plan plan =
        plan_gemm(context(), trial.a.view(), trial.b.view(), trial.c.view(), trial.options());
    EXPECT_NE(plan.kernel, "");
    EXPECT_NE(plan.reason, "");
    EXPECT_TRUE(trial.is_untouched());
  }
}

TEST_P(EachContext, IsSharedByThreads) {
  const Context shared = context();
  std::vector<GemmTrial> trials;
  for (int copy = 0; copy < 2; ++copy) {
    for (GemmCase gemm_case : typical_cases()) {
      gemm_case.seed = copy;
      trials.emplace_back(device(), gemm_case);
    }
  }
  std::latch start(std::ssize(trials));
  std::vector<std::future<void>> threads;
  threads.reserve(trials.size());
  for (const GemmTrial& trial : trials) {
    threads.push_back(std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      trial.run(shared);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
  for (const GemmTrial& trial : trials) EXPECT_TRUE(trial.is_right());
}

CLIFFLESS_TEST_ON(EachContext, Device::cpu, Device::cuda);

using ThreadCount = DeviceTest;

TEST_P(ThreadCount, IsTheCallersChoice) {
  for (const int threads : {1, 3}) {
    const Context chosen = Context::cpu({.threads = threads});
    EXPECT_EQ(chosen.threads(), threads);
    for (const GemmCase& gemm_case : typical_cases()) {
      EXPECT_TRUE(GemmTrial(device(), gemm_case).passes(chosen));
    }
  }
}

CLIFFLESS_TEST_ON(ThreadCount, Device::cpu);

}  // namespace
}  // namespace cliffless::test
