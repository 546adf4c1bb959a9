// The environment variables that steer the tests.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace cliffless::test {

inline std::int64_t setting(const char* name, std::int64_t fallback) {
  const char* text = std::getenv(name);
  return text == nullptr || *text == '\0' ? fallback : std::stoll(text);
}

inline bool gpu_is_required() { return setting("CLIFFLESS_REQUIRE_GPU", 0) != 0; }

inline std::int64_t test_seed() { return setting("CLIFFLESS_TEST_SEED", 1); }

/// How many cases a test that usually runs `usual` of them should run.
inline std::int64_t case_count(std::int64_t usual) {
  const std::int64_t count = setting("CLIFFLESS_TEST_CASES", 0);
  return count > 0 ? count : usual;
}

}  // namespace cliffless::test
