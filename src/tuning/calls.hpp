// Times the candidates for one call of a program's.
#pragma once

#include <optional>

#include "tuning/timer.hpp"

namespace cliffless::plan {

/// It leaves out the plans that look slowest, if they would not fit in the time. None if no plan
/// does, or if the card lacks the memory.
std::optional<MeasuredCall> measure_call(const GemmProblem& problem, const Card& card,
                                         const Estimator& estimator, Timer& timer, double seconds);

}  // namespace cliffless::plan
