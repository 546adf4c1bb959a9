// A context belongs to a CUDA context, which may be one of several, and may end before it does.
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "cliffless/measure.hpp"
#include "support/cuda.hpp"
#include "support/cuda_contexts.hpp"
#include "support/errors.hpp"
#include "support/fresh_process.hpp"
#include "support/gemm_trial.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

/// With those that need a constant on the device, aligned copies, and the split kernels.
void expect_all_right(const Context& context) {
  std::vector<GemmCase> cases = typical_cases();
  cases.push_back({.type = Type::bf16, .m = 2048, .n = 2048, .k = 256, .beta = {1}});
  cases.push_back({.type = Type::f16, .m = 2049, .n = 2049, .k = 1025});
  cases.push_back({.m = 1200, .n = 1200, .k = 1200, .precision = Precision::split});
  for (const GemmCase& gemm_case : cases)
    EXPECT_TRUE(GemmTrial(Device::cuda, gemm_case).passes(context));
}

void expect_outlived(const Context& context) {
  const GemmTrial trial(Device::cuda, small_case());
  EXPECT_TRUE(
      fails(Status::device_error, "outlived its CUDA context", [&] { trial.run(context); }));
  EXPECT_TRUE(trial.is_untouched());
  EXPECT_TRUE(fails(Status::device_error, "outlived", [&] { describe_device(context); }));
}

using FreshProcessLifetime = DeviceTest;

TEST_P(FreshProcessLifetime, AfterAResetAnOldContextFailsAndANewOneWorks) {
  in_fresh_process([] {
    for (int round = 0; round < 2; ++round) {
      const Context context = Context::cuda();
      expect_all_right(context);
      must(cudaDeviceReset());
      expect_outlived(context);
    }
    must(cudaDeviceReset());
    expect_all_right(Context::cuda());  // which is the first to start the device again
  });
}

TEST_P(FreshProcessLifetime, EachCudaContextHasItsOwnState) {
  in_fresh_process([] {
    CUcontext first = create_cuda_context();
    const Context in_first = Context::cuda();
    expect_all_right(in_first);
    CUcontext second = create_cuda_context();
    const Context in_second = Context::cuda();
    expect_all_right(in_second);
    {
      const GemmTrial trial(Device::cuda, blas_case());
      make_current(first);
      trial.run(in_second);
      EXPECT_EQ(current_cuda_context(), first);
      make_current(second);
      EXPECT_TRUE(trial.is_right());
    }
    destroy(first);
    expect_outlived(in_first);
    expect_all_right(in_second);
    destroy(second);
    create_cuda_context();
    expect_outlived(in_second);
    expect_all_right(Context::cuda());
  });
}

TEST_P(FreshProcessLifetime, AGreenContextIsServed) {
  in_fresh_process([] {
    enter_green_context();
    expect_all_right(Context::cuda());
  });
}

TEST_P(FreshProcessLifetime, AForkedChildGetsAnError) {
  in_fresh_process([] {
    const Context context = Context::cuda();
    const GemmTrial trial(Device::cuda, small_case());
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(fails(Status::device_error, "a fork", [&] { trial.run(context); }) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(trial.passes(context));
  });
}

TEST_P(FreshProcessLifetime, ACallDuringExitWorksOrFails) {
  in_fresh_process([] {
    static const Context* context = nullptr;
    static const GemmTrial* trial = nullptr;
    const auto call = [] {
      try {
        trial->run(*context);
        trial->run(Context::cuda());
      } catch (const Error& error) {
        if (error.status() == Status::internal_error) _exit(1);
      }
    };
    std::atexit(call);  // after the teardown of our runtime
    context = new Context(Context::cuda());
    trial = new GemmTrial(Device::cuda, {.m = 5, .n = 1, .k = 200'000});
    EXPECT_TRUE(trial->passes(*context));
    std::atexit(call);  // before it
  });
}

CLIFFLESS_TEST_ON(FreshProcessLifetime, Device::cuda);

using Devices = DeviceTest;

TEST_P(Devices, AThreadWithoutACudaContextIsLeftWithout) {
  const GemmTrial trial(device(), blas_case());
  std::async(std::launch::async, [&] {
    trial.run(Context::cuda());
    EXPECT_EQ(current_cuda_context(), nullptr);
  }).get();
  EXPECT_TRUE(trial.is_right());
}

TEST_P(Devices, FreedMemoryIsRefused) {
  if (gpu_reads_pageable_memory()) GTEST_SKIP() << "this GPU may be given any address";
  DeviceMemory memory = allocate(64 << 20);
  auto* data = static_cast<float*>(memory.get());
  const auto call = [&] { transpose(context(), col_major(data, 2, 2), col_major(data + 4, 2, 2)); };
  call();
  memory.reset();
  EXPECT_TRUE(is_refused("not memory that CUDA device 0 can reach", call));
}

TEST_P(Devices, AnotherGpusMemoryIsRefused) {
  if (cuda_device_count() < 2) GTEST_SKIP() << "there is only one GPU";
  const GemmTrial trial(device(), small_case());
  const Context other = Context::cuda(nullptr, {.device = 1});
  EXPECT_TRUE(is_refused("memory of CUDA device 0", [&] { trial.run(other); }));
  EXPECT_TRUE(trial.passes(context()));
}

CLIFFLESS_TEST_ON(Devices, Device::cuda);

}  // namespace
}  // namespace cliffless::test
