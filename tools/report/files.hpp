// Results for other programs. docs/command.md describes both formats.
#pragma once

#include <string>

#include "report/result.hpp"

namespace cliffless::report {

std::string to_json(const Run& run);
std::string to_csv(const Run& run);

}  // namespace cliffless::report
