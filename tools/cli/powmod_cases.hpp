// From the flags of `cliffless bench powmod` to its cases.
#pragma once

#include <vector>

#include "bench/powmod_case.hpp"
#include "cli/commands.hpp"

namespace cliffless::cli {

/// A case with no --batch has at most `bytes` of data.
std::vector<bench::PowmodCase> powmod_cases(const CaseFlags& flags, const DeviceInfo& device,
                                            double bytes);

}  // namespace cliffless::cli
