#pragma once

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

namespace cliffless::test {

/// Runs `body`, prints what failed in it, and exits.
template <class Body>
[[noreturn]] void run_and_exit(const Body& body) {
  testing::TestPartResultArray failures;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(
        testing::ScopedFakeTestPartResultReporter::INTERCEPT_ALL_THREADS, &failures);
    body();
  }
  for (int i = 0; i < failures.size(); ++i) std::cerr << failures.GetTestPartResult(i);
  std::exit(failures.size() == 0 ? 0 : 1);
}

/// For a test that must be the library's first caller, or that leaves the process unfit for others.
/// Its suite's name begins with FreshProcess, by which the sanitizers' runs leave it out.
template <class Body>
void in_fresh_process(const Body& body) {
  EXPECT_EXIT(run_and_exit(body), testing::ExitedWithCode(0), "");
}

}  // namespace cliffless::test
