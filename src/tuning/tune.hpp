#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tuning/request.hpp"
#include "tuning/timer.hpp"

namespace cliffless::plan {

/// Measures, and saves the profile. It asks for the timer once it knows that it can save.
void tune(const TuningRequest& request, const std::string& kind, const Card& card,
          const std::function<std::unique_ptr<Timer>()>& make_timer);

}  // namespace cliffless::plan
