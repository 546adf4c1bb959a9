// `cliffless inspect`, once its flags are read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace cliffless::cli {

struct InspectFlags {
  std::string file;
  std::vector<std::string> kernels;
  std::optional<std::string> arch;
  std::int64_t dynamic_shared = 0;
  Given fail_on{"--fail-on"};
  bool all = false;
};

/// Returns the exit status.
int inspect(const CommonFlags& common, const InspectFlags& flags);

}  // namespace cliffless::cli
