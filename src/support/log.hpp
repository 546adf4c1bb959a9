#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "support/environment.hpp"

namespace cliffless {

/// Not a function's static, whose guard a fork could catch held.
inline const bool is_asked_to_log = environment_flag("CLIFFLESS_LOG");

inline bool logs() { return is_asked_to_log; }

/// A line on standard error, if CLIFFLESS_LOG asks for it.
template <class... Arguments>
void log_line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!logs()) return;
  std::fprintf(stderr, "cliffless: %s\n",
               fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

}  // namespace cliffless
