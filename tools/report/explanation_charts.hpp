// The pictures in explain's page, as HTML with inline SVG. Each is empty if it has nothing to show.
#pragma once

#include <string>

#include "explain/explanation.hpp"

namespace cliffless::report {

std::string timeline_chart(const explain::Timeline& timeline);
std::string occupancy_charts(const explain::KernelProfile& kernel);
std::string roofline_chart(const explain::Explanation& explanation, const trace::Device& device);

}  // namespace cliffless::report
