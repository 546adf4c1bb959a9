// The library reads CLIFFLESS_LOG once, so each test needs a process of its own.
#include <unistd.h>

#include <cstdlib>

#include "support/errors.hpp"
#include "support/gemm_trial.hpp"
#include "support/modular_trial.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

/// Sends all output to stderr, where the parent sees it.
[[noreturn]] void multiply_and_exit(Device device, const char* log) {
  if (log == nullptr) {
    unsetenv("CLIFFLESS_LOG");
  } else {
    setenv("CLIFFLESS_LOG", log, 1);
  }
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const bool right = conforms(device, small_case()) && conforms(device, blas_case()) &&
                     is_refused("threads", [] { Context::cpu({.threads = -1}); });
  std::exit(right ? 0 : 1);
}

[[noreturn]] void log_modular_calls_and_exit(Device device) {
  setenv("CLIFFLESS_LOG", "1", 1);
  for (const Operation operation : {Operation::secret_powmod, Operation::mulmod}) {
    ModularCase x{.operation = operation, .pool = {{2, 3, all_ones(70)}}, .count = 5};
    x.share(1U << modulus_argument);
    ModularTrial(device, x).run(context_for(device));
  }
  std::exit(0);
}

using FreshProcessLog = DeviceTest;

TEST_P(FreshProcessLog, IsSilentByDefault) {
  EXPECT_EXIT(multiply_and_exit(device(), nullptr), testing::ExitedWithCode(0), "^$");
}

TEST_P(FreshProcessLog, ShowsEachCallWithItsPlanAndReason) {
  EXPECT_EXIT(multiply_and_exit(device(), "1"), testing::ExitedWithCode(0),
              "^cliffless: gemm f32 m=5 n=7 k=3 batch=2001 -> [^:\n]+: [^\n]+\n"
              "cliffless: gemm f32 m=64 n=128 k=4104 batch=1 -> [^:\n]+: [^\n]+\n$");
}

TEST_P(FreshProcessLog, ShowsTheWidthsOfNumbersAndNoValue) {
  EXPECT_EXIT(log_modular_calls_and_exit(device()), testing::ExitedWithCode(0),
              "^cliffless: powmod base=32 bits exponent=32 bits modulus=96 bits \\(shared\\) "
              "batch=5 secret -> [^:\n]+: [^\n]+\n"
              "cliffless: mulmod a=32 bits b=32 bits modulus=96 bits \\(shared\\) "
              "batch=5 -> [^:\n]+: [^\n]+\n$");
}

CLIFFLESS_TEST_ON(FreshProcessLog, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
