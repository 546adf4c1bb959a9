// The pictures of a benchmark's results. Cases that failed are left out.
#pragma once

#include <string>
#include <vector>

#include "report/plot.hpp"
#include "report/result.hpp"

namespace cliffless::report {

/// One for each operation and type: speed against size, beside the peer and the limit.
std::vector<Plot> speed_plots(const Run& run);

/// These are HTML, and empty if they have nothing to show.
std::string heat_maps(const Run& run);
std::string roofline(const Run& run);

}  // namespace cliffless::report
