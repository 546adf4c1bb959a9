// Some calls take several steps, with rows of numbers in scratch memory between them. A signed
// powmod inverts and then raises. A prodmod goes in rounds (segments.hpp), and if it is signed,
// divides its numerators by its denominators, so that a segment takes one inverse.
#pragma once

#include <cstddef>
#include <vector>

#include "modular/problem.hpp"

namespace cliffless::modular {

/// The most that those rows take.
inline constexpr std::size_t most_step_bytes = std::size_t{64} << 20;

class Steps {
 public:
  /// The back end works on `side_by_side` pieces at a time, and takes `most_items` in a step.
  Steps(const ModularProblem& problem, std::int64_t side_by_side, std::int64_t most_items);

  [[nodiscard]] std::int64_t items_at_once() const { return items_at_once_; }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  /// For a part of the problem with at most items_at_once(). Only an invmod among them inverts.
  [[nodiscard]] std::vector<ModularProblem> of(const ModularProblem& part, void* scratch) const;

 private:
  std::int64_t chunk_ = 0;
  std::int64_t items_at_once_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace cliffless::modular
