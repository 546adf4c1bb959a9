// Chooses the general kernel's shape: it lists the sensible ones, and takes the quickest.
#pragma once

#include <vector>

#include "gemm/general/plan.hpp"
#include "gemm/model.hpp"

namespace cliffless::plan {

/// The quickest. m and n exceed 1, and k is not 0.
GeneralPlan plan_general(const GemmProblem& given, const Card& card, std::size_t scratch_bytes);

// These take the transposed problem.

/// There is one unless k is too long.
std::vector<GeneralPlan> general_outlines(const GemmProblem& problem, const Card& card,
                                          std::size_t scratch_bytes);

Estimate<33> estimate(const GemmProblem& problem, const GeneralPlan& plan, const Card& card);

}  // namespace cliffless::plan
