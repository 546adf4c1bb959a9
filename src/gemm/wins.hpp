// Where our kernels are expected to be faster than cuBLAS. The drop-in takes over only there, so a
// case in doubt is no win.
#pragma once

#include "gemm/select.hpp"
#include "permute/plan.hpp"

namespace cliffless::plan {

bool beats_cublas(const GemmPlan& plan, const GemmProblem& problem, const Card& card);
bool beats_cublas(const TransposePlan& plan, const TransposeProblem& problem);

}  // namespace cliffless::plan
