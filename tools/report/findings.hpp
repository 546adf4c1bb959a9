// Findings for a terminal, and for other programs.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "findings/finding.hpp"

namespace cliffless::report {

/// Whole lines. Those after the first are indented as far as the label reaches.
std::string wrapped(std::string_view label, std::string_view text);

/// In the order given, but with those together that share a cause and advice. Of each such group
/// it lists at most `most_listed`, and counts the rest.
std::string findings_text(std::span<const findings::Finding> findings,
                          std::size_t most_listed = SIZE_MAX);

/// A JSON array, with a line for each.
std::string findings_json(std::span<const findings::Finding> findings);

}  // namespace cliffless::report
