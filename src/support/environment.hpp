#pragma once

#include <cstdlib>
#include <string_view>

namespace cliffless {

/// Whether the variable is set to something other than "" and "0".
inline bool environment_flag(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

}  // namespace cliffless
