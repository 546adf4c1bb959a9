// The pictures in explain's page, as HTML with inline SVG. Each is empty if it has nothing to show.
#pragma once

#include <string>
#include <string_view>

#include "explain/explanation.hpp"

namespace cliffless::report {

/// Safe between tags, and in a quoted attribute.
std::string escaped(std::string_view text);

std::string timeline_chart(const explain::Timeline& timeline);
std::string occupancy_charts(const explain::KernelProfile& kernel);
std::string roofline_chart(const explain::Explanation& explanation, const trace::Device& device);

}  // namespace cliffless::report
