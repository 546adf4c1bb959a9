#pragma once

#include <optional>

#include "cliffless/cliffless.h"
#include "permute/problem.hpp"

namespace cliffless::api {

/// Validates transpose's arguments and normalises them. Empty if there is nothing to do.
std::optional<TransposeProblem> make_transpose_problem(const cliffless_view& in,
                                                       const cliffless_view& out,
                                                       const cliffless_transpose_options& options);

}  // namespace cliffless::api
