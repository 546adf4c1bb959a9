// Decides who serves a call, and has it served.
#pragma once

#include <span>

#include "binding.hpp"
#include "call.hpp"

namespace cliffless::dropin {

cublasStatus_t route(Call& call, const Cublas& cublas, const Forward& forward);

/// Makes the program's call, as it is, in its own cuBLAS.
using PassOn = std::function<cublasStatus_t()>;

/// For a call that gives the handle this workspace, or with an empty one takes it away.
cublasStatus_t route_workspace(cublasHandle_t handle, std::span<char> workspace,
                               const Cublas& cublas, const PassOn& pass_on);

cublasStatus_t route_destruction(cublasHandle_t handle, const PassOn& pass_on);

}  // namespace cliffless::dropin
