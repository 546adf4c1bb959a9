#pragma once

#include "cliffless/plan.hpp"
#include "cpu/kernels/kernels.hpp"
#include "modular/problem.hpp"

namespace cliffless::cpu {

void run_modular(ModularProblem problem, const InstructionSet& set, int threads);
Plan plan_modular(const ModularProblem& problem, const InstructionSet& set, int threads);

}  // namespace cliffless::cpu
