#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <utility>

#include "support/environment.hpp"

namespace cliffless {

/// Without a static's guard, which a fork could catch held.
inline bool logs() {
  static constinit std::atomic<int> is_asked = -1;
  if (is_asked < 0) is_asked = environment_flag("CLIFFLESS_LOG") ? 1 : 0;
  return is_asked == 1;
}

/// A line on standard error, if CLIFFLESS_LOG asks for it.
template <class... Arguments>
void log_line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!logs()) return;
  std::fprintf(stderr, "cliffless: %s\n",
               fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

}  // namespace cliffless
