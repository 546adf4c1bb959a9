// measure() on a user's kernels, launched through the user's own copy of the CUDA runtime.
#include "cliffless/measure.hpp"
#include "support/buffer.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"

namespace cliffless::test {
namespace {

using OwnKernel = DeviceTest;

__global__ void write_one(float* out) { *out = 1; }

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

TEST_P(OwnKernel, IsTimedAndChecked) {
  const Buffer out(device(), sizeof(float));
  const auto is_right = [&] {
    float value = 0;
    out.read(std::as_writable_bytes(std::span(&value, 1)));
    return value == 1;
  };
  const Timing timing =
      measure(context(), [&] { write_one<<<1, 1>>>(out.data<float>()); },
              {.outputs = {{out.data(), sizeof(float)}}, .check = is_right, .seconds = 1e-3});
  EXPECT_GT(timing.seconds, 0);
  EXPECT_FALSE(timing.unchecked);
}

TEST_P(OwnKernel, ThatNeverLaunchedHasNoTime) {
  EXPECT_TRUE(fails(Status::device_error, "a launch failed",
                    [] { measure(context(), [] { spin<<<1, dim3(64, 64)>>>(0); }); }));
}

TEST_P(OwnKernel, IsNotBlamedForAnEarlierFailure) {
  spin<<<0, 1>>>(0);
  EXPECT_TRUE(fails(Status::device_error, "before the measurement",
                    [] { measure(context(), [] { spin<<<1, 1>>>(0); }); }));
}

TEST_P(OwnKernel, OnAnotherStreamHasNoTime) {
  const OwnedStream other = make_stream();
  EXPECT_TRUE(is_refused("context's stream", [&] {
    measure(context(), [&] { spin<<<1, 1, 0, other.get()>>>(10'000'000); });
  }));
}

TEST_P(OwnKernel, MayWaitForTheDevice) {
  const auto work = [] {
    spin<<<1, 1>>>(1000);
    must(cudaDeviceSynchronize());
  };
  EXPECT_TRUE(measure(context(), work, {.seconds = 1e-3}).host_time);
}

CLIFFLESS_TEST_ON(OwnKernel, Device::cuda);

}  // namespace
}  // namespace cliffless::test
