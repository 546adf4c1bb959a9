#pragma once

#include <functional>

#include "linalg/shapes.hpp"
#include "tuning/timer.hpp"

namespace cliffless::plan {

/// Finds the best configuration for each class of factorisations and solves that there is time for.
linalg::Configurations tune_linalg(const Card& card, Timer& timer,
                                   const std::function<bool()>& has_time);

}  // namespace cliffless::plan
