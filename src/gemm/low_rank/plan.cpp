#include "gemm/low_rank/plan.hpp"

#include <fmt/format.h>

namespace cliffless::plan {

std::string describe(const LowRankPlan& plan) {
  return fmt::format("{} warps take {} steps of {} columns, which are {} apart", plan.warps,
                     plan.steps, low_rank_columns, plan.period);
}

}  // namespace cliffless::plan
