#pragma once

#include "cliffless/plan.hpp"
#include "modular/problem.hpp"

namespace cliffless::cpu {

void run_modular(const ModularProblem& problem, int threads);
Plan plan_modular(const ModularProblem& problem, int threads);

}  // namespace cliffless::cpu
