// Where the tests of factorisations run. Each program of them is linked with one place: the CPU, a
// GPU, or the GPU's kernels on an emulator.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "cliffless/cliffless.hpp"
#include "support/device.hpp"

namespace cliffless::test {

struct Place {
  Device memory;
  std::vector<int> sides;  ///< which reach each of its ways to serve a matrix
  int random_cases;
  int longest_batch;
  void (*run)(const linalg::Call& call, const linalg::Options& options);
};

const Place& place();

/// For single matrices in host memory, which it copies to the place and back.
void run(const linalg::Call& call, const linalg::Options& options = {});

class PlaceTest : public testing::Test {
 protected:
  void SetUp() override { skip_without(place().memory); }
};

}  // namespace cliffless::test
