// From the flags of `cliffless bench permute` to its cases.
#pragma once

#include <vector>

#include "bench/permute_case.hpp"
#include "cli/commands.hpp"

namespace cliffless::cli {

/// A random case has `bytes` in its input and its output together.
std::vector<bench::PermuteCase> permute_cases(const CaseFlags& flags, double bytes);

}  // namespace cliffless::cli
