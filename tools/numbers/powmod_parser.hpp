// The text that `cliffless powmod` reads. docs/command.md describes it.
#pragma once

#include "numbers/powmod_item.hpp"
#include "table/reader.hpp"

namespace cliffless::numbers {

extern const table::Format powmod_format;

/// Throws table::BadLine.
PowmodItem item_in(const table::Row& row);

}  // namespace cliffless::numbers
