#pragma once

#include <optional>

#include "plan/staged.hpp"

namespace cliffless::plan {

/// plan_staged(), remembered: it takes longer than a launch. Valid until this thread's next call.
const std::optional<StagedPlan>& cached_plan_staged(const GemmProblem& problem,
                                                    const DeviceFacts& facts);

}  // namespace cliffless::plan
