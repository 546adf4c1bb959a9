// Running one test on each back end.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>

#include "cliffless/cliffless.hpp"

namespace cliffless::test {

enum class Device : std::uint8_t { cpu, cuda };

std::ostream& operator<<(std::ostream& out, Device device);

/// Asks the tests' own CUDA runtime, so that the library stays untouched.
bool gpu_is_present();

Context context_for(Device device);

/// For a test's SetUp. Without the device it skips the test, or fails it if
/// CLIFFLESS_REQUIRE_GPU=1.
void skip_without(Device device);

class DeviceTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override { skip_without(device()); }

  static Device device() { return GetParam(); }
  static Context context() { return context_for(device()); }
};

}  // namespace cliffless::test

/// Names the suite's tests Suite.Test/cpu and Suite.Test/cuda.
#define CLIFFLESS_TEST_ON(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())
