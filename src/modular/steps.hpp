// Some calls take several steps, with rows of numbers in scratch memory between them. A signed
// powmod raises and inverts. A prodmod goes in rounds (segments.hpp), and if it is signed, divides
// its numerators by its denominators, so that a segment takes one inverse. But many short segments
// go by columns: a powmod of the first term of each, then of the second, and so on.
#pragma once

#include <cstddef>
#include <vector>

#include "modular/problem.hpp"

namespace cliffless::modular {

/// The most that those rows take.
inline constexpr std::size_t most_step_bytes = std::size_t{64} << 20;

/// What the steps depend on.
struct BackEndTraits {
  std::int64_t side_by_side;  ///< the pieces that it works on at a time
  std::int64_t most_items;    ///< in a step
  int lanes = 1;              ///< the powers that take about as long as one
};

class Steps {
 public:
  Steps(const ModularProblem& problem, const BackEndTraits& back_end);

  [[nodiscard]] std::int64_t items_at_once() const { return items_at_once_; }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  /// For a part of the problem with at most items_at_once(). Only an invmod among them inverts.
  [[nodiscard]] std::vector<ModularProblem> of(const ModularProblem& part, void* scratch) const;

 private:
  std::int64_t chunk_ = 0;  ///< of a prodmod, unless it goes by columns
  std::int64_t items_at_once_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace cliffless::modular
