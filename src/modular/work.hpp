#pragma once

#include "modular/powers.hpp"
#include "plan/modular_problem.hpp"

namespace cliffless::modular {

/// What one launch does.
struct Work {
  ModularProblem problem;
  int widest_window = 1;  ///< that a team has slots for
  PowerTable table = {};
  bool fills_table = false;  ///< the items are then its rows

  [[nodiscard]] constexpr std::int64_t items() const {
    return fills_table ? table.rows : problem.count;
  }
};

}  // namespace cliffless::modular
