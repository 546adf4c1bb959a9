#pragma once

#include <memory>

#include "cliffless/cliffless.h"
#include "core/backend.hpp"

struct cliffless_context {
  cliffless_context_options options;
  std::unique_ptr<cliffless::Backend> backend;
};
