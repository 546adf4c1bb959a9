// From the flags of `cliffless bench linalg`, or of one of its operations, to the cases.
#pragma once

#include <string>
#include <vector>

#include "bench/linalg_case.hpp"
#include "cli/commands.hpp"

namespace cliffless::cli {

bool is_of_linalg(const std::string& subcommand);

std::vector<bench::LinalgCase> linalg_cases(const std::string& subcommand, const CaseFlags& flags,
                                            double bytes);

}  // namespace cliffless::cli
