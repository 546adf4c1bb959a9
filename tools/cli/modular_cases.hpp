// From the flags of `cliffless bench powmod` and its kin to its cases.
#pragma once

#include <vector>

#include "bench/modular_case.hpp"
#include "cli/commands.hpp"

namespace cliffless::cli {

/// A case with no --batch has at most `bytes` of data.
std::vector<bench::ModularCase> modular_cases(bench::ModularOperation operation,
                                              const CaseFlags& flags, const DeviceInfo& device,
                                              double bytes);

}  // namespace cliffless::cli
