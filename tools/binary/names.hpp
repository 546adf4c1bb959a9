// Names come from files that anyone may have written. These make them fit to show.
#pragma once

#include <string>
#include <string_view>

namespace cliffless::binary {

/// With \xNN for each byte that is not printable ASCII.
std::string printable(std::string_view text);

/// As in the source, and printable. Where that would be enormous, as in `cutlass::Kernel<...>`.
std::string demangled(std::string_view symbol);

/// A demangled name, cut to fit a table: without its parameters, and then in at most 60 characters.
std::string brief(std::string name);

}  // namespace cliffless::binary
