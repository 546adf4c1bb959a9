#pragma once

#include <optional>

#include "cliffless/cliffless.h"
#include "gemm/problem.hpp"

namespace cliffless::api {

/// Validates gemm's arguments and normalises them. Empty if there is nothing to do.
std::optional<GemmProblem> make_gemm_problem(const cliffless_view& a, const cliffless_view& b,
                                             const cliffless_view& c,
                                             const cliffless_gemm_options& options);

/// The same for gemv, which is a product with n = 1.
std::optional<GemmProblem> make_gemv_problem(const cliffless_view& a, const cliffless_view& x,
                                             const cliffless_view& y,
                                             const cliffless_gemm_options& options);

}  // namespace cliffless::api
