// Decides who serves a call, and has it served.
#pragma once

#include <span>

#include "binding.hpp"
#include "call.hpp"
#include "matmul.hpp"

namespace cliffless::dropin {

cublasStatus_t route(Call& call, const Cublas& cublas, const Forward& forward);
cublasStatus_t route(Call& call, const Cusolver& cusolver, const Forward& forward);

/// The call's handle is MAGMA's queue.
cublasStatus_t route(Call& call, const Magma& magma, const Forward& forward);

/// Here `forward` gets what is to stand in place of D.
cublasStatus_t route(const MatmulArguments& x, const CublasLt& lt, const Forward& forward);

/// Makes the program's call, as it is, in its own cuBLAS.
using PassOn = std::function<cublasStatus_t()>;

/// For a call that gives the handle this workspace, or with an empty one takes it away.
cublasStatus_t route_workspace(cublasHandle_t handle, std::span<char> workspace,
                               const Cublas& cublas, const PassOn& pass_on);

cublasStatus_t route_destruction(const void* handle, const PassOn& pass_on);

/// Counts a call of a function that we do not take over, if it is the program's.
void overhear(std::size_t entry, const Binding& library);

}  // namespace cliffless::dropin
