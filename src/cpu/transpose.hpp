#pragma once

#include "cliffless/plan.hpp"
#include "permute/problem.hpp"

namespace cliffless::cpu {

void transpose(const TransposeProblem& problem, int threads);
Plan plan_transpose(const TransposeProblem& problem, int threads);

}  // namespace cliffless::cpu
