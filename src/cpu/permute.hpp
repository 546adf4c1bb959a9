#pragma once

#include "cliffless/plan.hpp"
#include "permute/permutation.hpp"

namespace cliffless::cpu {

void permute(const PermuteProblem& problem, int threads);
Plan plan_permute(const PermuteProblem& problem);

}  // namespace cliffless::cpu
