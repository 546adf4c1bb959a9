// The files that hold results. docs/bench.md describes them.
#pragma once

#include <string>

#include "report/result.hpp"

namespace cliffless::report {

std::string to_json(const Run& run);
std::string to_csv(const Run& run);
/// The run has at least one result.
std::string to_html(const Run& run);

/// Keeps what a report or a comparison needs. Throws std::invalid_argument, naming the file and
/// what is wrong with it.
Run read_json(const std::string& path);

}  // namespace cliffless::report
