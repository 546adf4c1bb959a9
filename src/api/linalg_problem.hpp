#pragma once

#include <optional>

#include "cliffless/linalg.h"
#include "linalg/problem.hpp"

namespace cliffless::api {

/// Checks the arguments. Returns nothing for an empty batch.
std::optional<linalg::Problem> make_linalg_problem(const cliffless_linalg_call& call,
                                                   const cliffless_linalg_options& options);

}  // namespace cliffless::api
