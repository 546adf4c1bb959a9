// A user's own list of cases. docs/bench.md describes the format.
#pragma once

#include <functional>
#include <string>

#include "cli/commands.hpp"

namespace cliffless::cli {

/// Calls `take` with the operation and the flags that each row stands for. Throws
/// std::invalid_argument, with the line's number, for a bad row or one that `take` refuses.
void read_shapes(const std::string& path,
                 const std::function<void(const std::string&, const CaseFlags&)>& take);

}  // namespace cliffless::cli
