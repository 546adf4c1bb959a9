#pragma once

#include "modular/powers.hpp"
#include "modular/problem.hpp"

namespace cliffless::modular {

/// An index then takes one register.
inline constexpr std::int64_t most_items = 1 << 30;

/// What one launch does, to at most that many items.
struct Work {
  ModularProblem problem;
  unsigned items = 0;
  int widest_window = 1;  ///< that a thread group has slots for
  PowerTable table = {};
  bool fills_table = false;          ///< the items are then its rows
  bool is_for_even_modulus = false;  ///< it does nothing for an odd one, which tiles have served
};

}  // namespace cliffless::modular
