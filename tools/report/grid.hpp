#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cliffless::report {

/// Its last column holds names, and the others figures.
struct Grid {
  std::vector<std::string> head;
  std::vector<std::vector<std::string>> rows = {};
};

/// For a terminal. Empty if there are no rows.
std::string grid_text(std::string_view title, Grid grid);

}  // namespace cliffless::report
