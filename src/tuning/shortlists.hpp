// Finds, for each class of problems, a few candidates among which one is nearly always about as
// good as the best of all. It goes by the models, so it times nothing.
#pragma once

#include <functional>

#include "tuning/profile.hpp"

namespace cliffless::plan {

/// Replaces the lists of the classes that there is time for.
void make_shortlists(Profile& profile, const Card& card, const std::function<bool()>& has_time);

}  // namespace cliffless::plan
