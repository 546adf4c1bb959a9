// Chooses a plan for the staged kernel. In a long batch blocks cover each other's waits, and the
// cheapest plan is the quickest. A short batch takes as long as one block does, so it pays to do
// more work in all, on more warps.
#pragma once

#include <optional>
#include <vector>

#include "gemm/model.hpp"
#include "gemm/staged/plan.hpp"

namespace cliffless::plan {

/// The plans that may be quickest. For a long batch that is only the cheapest.
std::vector<StagedPlan> staged_candidates(const GemmProblem& problem, const Card& card);

Estimate<19> estimate(const GemmProblem& problem, const StagedPlan& plan, const Card& card);

/// Empty if one product does not fit in shared memory.
std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const Card& card);

}  // namespace cliffless::plan
