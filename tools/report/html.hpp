// What our pages share. Each is one file that loads nothing, and all text passes through escaped().
#pragma once

#include <string>
#include <string_view>

#include "report/grid.hpp"

namespace cliffless::report {

/// Safe between tags, and in a quoted attribute.
std::string escaped(std::string_view text);

std::string paragraph(std::string_view text);

/// These two are empty if they have nothing to show.
std::string section(std::string_view title, const std::string& html);
std::string table_html(const Grid& grid);

struct Page {
  std::string_view title;
  std::string_view style;
  std::string_view script = {};
};

std::string page_html(const Page& page, std::string_view body);

}  // namespace cliffless::report
