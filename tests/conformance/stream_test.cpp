// Work is queued on the caller's stream, and streams do not disturb each other.
#include <future>
#include <latch>

#include "support/cuda.hpp"
#include "support/gemm_trial.hpp"
#include "support/stream_gate.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

using Streams = DeviceTest;

TEST_P(Streams, ACallDoesNotWaitBehindABusyStream) {
  const OwnedStream stream = make_stream();
  cudaEvent_t gate_passed = nullptr;
  must(cudaEventCreate(&gate_passed));
  for (const GemmCase& gemm_case : typical_cases()) {
    GemmTrial trial(device(), gemm_case);
    // CUDA itself may wait for the device when it first loads a kernel.
    ASSERT_TRUE(trial.passes(Context::cuda(stream.get())));
    trial.c.restore();
    {
      const Gate gate(stream.get());
      must(cudaEventRecord(gate_passed, stream.get()));
      trial.run(Context::cuda(stream.get()));
      ASSERT_EQ(cudaEventQuery(gate_passed), cudaErrorNotReady) << trial.describe();
    }
    EXPECT_TRUE(trial.is_right());
  }
  must(cudaEventDestroy(gate_passed));
}

TEST_P(Streams, DestroyingAContextDoesNotWaitForItsWork) {
  const OwnedStream stream = make_stream();
  const GemmTrial trial(device(), {.type = Type::bf16, .m = 4097, .n = 4097, .k = 1024});
  trial.run(Context::cuda(stream.get()));
  must(cudaDeviceSynchronize());
  {
    const Gate gate(stream.get());
    trial.run(Context::cuda(stream.get()));
    EXPECT_EQ(cudaStreamQuery(stream.get()), cudaErrorNotReady);
  }
  EXPECT_TRUE(trial.is_right());
}

TEST_P(Streams, ManyThreadsEachUseTheirOwn) {
  constexpr int thread_count = 6;
  constexpr int rounds = 10;
  std::vector<std::vector<GemmTrial>> work(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) {
    for (GemmCase gemm_case : typical_cases()) {
      gemm_case.seed = thread;
      gemm_case.beta.value = 0;  // so that every round gives the same result
      work[thread].emplace_back(device(), gemm_case);
    }
  }
  std::latch start(thread_count);
  const auto run = [&start](const std::vector<GemmTrial>& trials) {
    start.arrive_and_wait();
    const OwnedStream stream = make_stream();
    const Context own = Context::cuda(stream.get());
    for (const GemmTrial& trial : trials) {
      for (int round = 0; round < rounds; ++round) trial.run(own);
    }
    must(cudaStreamSynchronize(stream.get()));
  };
  std::vector<std::future<void>> threads;
  threads.reserve(thread_count);
  for (const auto& trials : work) {
    threads.push_back(std::async(std::launch::async, run, std::cref(trials)));
  }
  for (std::future<void>& thread : threads) thread.get();
  for (const auto& trials : work) {
    for (const GemmTrial& trial : trials) EXPECT_TRUE(trial.is_right());
  }
}

TEST_P(Streams, OneThreadAlternatesAmongThem) {
  const OwnedStream first = make_stream();
  const OwnedStream second = make_stream();
  for (GemmCase gemm_case : typical_cases()) {
    std::vector<std::pair<Stream, GemmTrial>> work;
    for (Stream stream : {first.get(), second.get(), cudaStreamPerThread}) {
      ++gemm_case.seed;
      work.emplace_back(stream, GemmTrial(device(), gemm_case));
    }
    for (const auto& [stream, trial] : work) trial.run(Context::cuda(stream));
    for (const auto& [stream, trial] : work) EXPECT_TRUE(trial.is_right());
  }
}

CLIFFLESS_TEST_ON(Streams, Device::cuda);

}  // namespace
}  // namespace cliffless::test
