// A call's operands as views of our library's.
#pragma once

#include "cliffless/cliffless.h"
#include "shape.hpp"

namespace cliffless::dropin {

/// For a transposition: its input, the addend and its output.
struct Operands {
  cliffless_view a, b, c;
};

Operands operands_of(const Shape& x, const void* a, const void* b, const void* c);

}  // namespace cliffless::dropin
