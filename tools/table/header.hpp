// What a line of words above a table's rows is: a header, understood or not, or prose.
#pragma once

#include "table/cells.hpp"

namespace cliffless::table {

/// The columns of one kind of table.
struct Format {
  /// The column that each name stands for, or an empty one.
  Cells (*columns_named)(const Cells& names, bool is_comment);
  std::vector<Cells> needs;  ///< a header has all the columns of one of these
  Cells usual;               ///< the columns where there is no header
  std::size_t fewest_cells;  ///< of a row that has several
  bool has_defaults;         ///< so that a row may end before its header does
};

/// So many names could be the header of any rows, which may lack a column or have an index.
inline constexpr std::size_t any_width = 3;

struct Header {
  bool is_understood = false;
  std::size_t width = 0;             ///< how many columns it could be naming, up to any_width
  Cells columns;                     ///< empty ones are ignored
  std::vector<std::string> ignored;  ///< the names of those
  char delimiter = 0;
  bool has_margin = false;  ///< columns with no name at the end
};

Header header_in(std::string_view line, bool is_comment, const Format& format);

/// The runs of letters and digits, in lower case. What stands in parentheses is left out.
std::vector<std::string> words_in(std::string_view text);

}  // namespace cliffless::table
