// Calls can be captured in a CUDA graph, in the strictest mode, and replayed.
#include <cstdlib>
#include <iostream>

#include "support/captured_work.hpp"
#include "support/gemm_trial.hpp"
#include "support/random_case.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

CapturedWork captured(const GemmTrial& trial) {
  try {
    return CapturedWork([&](const Context& context) { trial.run(context); });
  } catch (const Error& error) {
    throw std::runtime_error(error.what() + ('\n' + trial.describe()));
  }
}

testing::AssertionResult runs_only_when_replayed(const GemmCase& gemm_case) {
  GemmTrial trial(Device::cuda, gemm_case);
  const CapturedWork call = captured(trial);
  testing::AssertionResult result = trial.is_untouched();
  for (int replay = 0; replay < 2 && result; ++replay) {
    trial.c.restore();
    call.launch();
    result = trial.is_right();
  }
  return result;
}

using Graph = DeviceTest;

TEST_P(Graph, CapturesTypicalCases) {
  for (const GemmCase& gemm_case : typical_cases()) EXPECT_TRUE(runs_only_when_replayed(gemm_case));
}

TEST_P(Graph, CapturesRandomCases) {
  const auto draw = [](Random& random) { return random_case(random, Sizes::any, Layouts::any); };
  for (const GemmCase& gemm_case : draw_cases(device(), 12, draw)) {
    ASSERT_TRUE(runs_only_when_replayed(gemm_case));
  }
}

TEST_P(Graph, ReadsDeviceCoefficientsAtEachReplay) {
  for (GemmCase gemm_case : {small_case(), blas_case()}) {
    gemm_case.alpha.on_device = gemm_case.beta.on_device = true;
    GemmTrial trial(device(), gemm_case);
    const CapturedWork call = captured(trial);
    for (const auto& [alpha, beta] : {std::pair{3, 0}, {0, 2}, {-1, 1}}) {
      trial.set_coefficients(alpha, beta);
      trial.c.restore();
      call.launch();
      EXPECT_TRUE(trial.is_right());
    }
  }
}

CLIFFLESS_TEST_ON(Graph, Device::cuda);

[[noreturn]] void capture_and_exit(const GemmCase& gemm_case) {
  const testing::AssertionResult result = runs_only_when_replayed(gemm_case);
  std::cerr << result.message();
  std::exit(result ? 0 : 1);
}

using FreshProcessGraph = DeviceTest;

TEST_P(FreshProcessGraph, CapturesASmallProductAsTheFirstCall) {
  EXPECT_EXIT(capture_and_exit(small_case()), testing::ExitedWithCode(0), "");
}

TEST_P(FreshProcessGraph, CapturesALargeProductAsTheFirstCall) {
  EXPECT_EXIT(capture_and_exit(blas_case()), testing::ExitedWithCode(0), "");
}

CLIFFLESS_TEST_ON(FreshProcessGraph, Device::cuda);

}  // namespace
}  // namespace cliffless::test
