#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "support/environment.hpp"

namespace cliffless {

inline bool logs() {
  static const bool is_asked = environment_flag("CLIFFLESS_LOG");
  return is_asked;
}

/// A line on standard error, if CLIFFLESS_LOG asks for it.
template <class... Arguments>
void log_line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!logs()) return;
  std::fprintf(stderr, "cliffless: %s\n",
               fmt::format(format, std::forward<Arguments>(arguments)...).c_str());
}

}  // namespace cliffless
