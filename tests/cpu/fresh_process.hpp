// For tests that fork, exit or lower a limit, and so need a process of their own.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

namespace cliffless::cpu_test {

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

inline constexpr int seconds_of_a_hang = 120;

/// GoogleTest's own checks are lost in a death test.
#define REQUIRE(condition) cliffless::cpu_test::require(condition, #condition)
inline void require(bool holds, const char* condition) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", condition);
  _exit(1);
}

/// Runs `body` in a new process, which must end well, and in silence.
template <class Body>
void in_fresh_process(const Body& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((alarm(seconds_of_a_hang), body(), _exit(0)), testing::ExitedWithCode(0), "^$");
}

/// The ids of this process's threads, but the calling one.
inline std::vector<pid_t> other_threads() {
  std::vector<pid_t> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (const pid_t id = std::stoi(task.path().filename()); id != gettid()) ids.push_back(id);
  }
  return ids;
}

/// Counts the threads that come after it. Some builds of OpenBLAS start theirs at load.
class NewThreads {
 public:
  [[nodiscard]] std::vector<pid_t> ids() const {
    std::vector<pid_t> ids = other_threads();
    std::erase_if(ids, [&](pid_t id) { return std::ranges::count(old_, id) > 0; });
    return ids;
  }

 private:
  std::vector<pid_t> old_ = other_threads();
};

}  // namespace cliffless::cpu_test
