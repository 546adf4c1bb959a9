// The expected time of a skinny plan. It serves only to choose between kernels.
#pragma once

#include "plan/skinny.hpp"
#include "plan/time_model.hpp"

namespace cliffless::plan {

Estimate<24, 6> estimate(const GemmProblem& given, const SkinnyPlan& plan,
                         const DeviceFacts& facts);

}  // namespace cliffless::plan
