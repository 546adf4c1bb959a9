#pragma once

#include <string>

namespace cliffless {

/// What would serve a call, and why. The texts are for people and may change between releases.
struct Plan {
  std::string kernel;
  std::string reason;
};

}  // namespace cliffless
