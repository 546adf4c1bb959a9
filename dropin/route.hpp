// Decides who serves a call, and has it served.
#pragma once

#include "binding.hpp"
#include "call.hpp"

namespace cliffless::dropin {

cublasStatus_t route(Call& call, const Cublas& cublas, const Forward& forward);

}  // namespace cliffless::dropin
