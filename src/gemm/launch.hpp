// Serves a product in the form and by the plan that were chosen for it.
#pragma once

#include "gemm/select.hpp"

namespace cliffless::cuda {

std::size_t scratch_bytes(const GemmProblem& problem, const plan::Route& route, const Queue& queue);

void launch(const GemmProblem& problem, const plan::Route& route, char* scratch,
            const Queue& queue);

}  // namespace cliffless::cuda
