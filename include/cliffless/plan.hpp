#pragma once

#include <cstddef>
#include <string>

#include "cliffless/cliffless.h"
#include "cliffless/error.hpp"

namespace cliffless {

/// What would serve a call, and why. The texts are for people and may change between releases.
struct Plan {
  std::string kernel;
  std::string reason;
  bool beats_cublas = false;      ///< the planner expects our kernel to be the faster
  std::size_t scratch_bytes = 0;  ///< that our kernel takes for operands in device memory
};

namespace detail {

template <class Function, class... Arguments>
Plan plan_by(Function function, Arguments... arguments) {
  cliffless_plan plan{sizeof plan, {}, {}, 0, 0};
  throw_if_failed(function(arguments..., &plan));
  return {plan.kernel, plan.reason, plan.beats_cublas != 0, plan.scratch_bytes};
}

}  // namespace detail
}  // namespace cliffless
