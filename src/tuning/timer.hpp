// What tuning needs from a card.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gemm/select.hpp"
#include "linalg/plan.hpp"

namespace cliffless::plan {

struct Trial {
  Route route;  ///< with no launch, it is the call as a program would make it of cuBLAS
  double expected_microseconds = 0;
};

class Timer {
 public:
  virtual ~Timer() = default;

  /// The bytes that each operand can have without more being allocated.
  [[nodiscard]] virtual std::size_t capacity() const = 0;

  virtual double f64_fmas_per_microsecond() = 0;

  /// The microseconds of a call among others in a row, with operands of its own that are not in the
  /// cache. Infinite for a trial that cuBLAS is missing for, or refuses. Throws
  /// Status::out_of_memory if the problem is too large.
  virtual std::vector<double> time(const GemmProblem& problem, std::span<const Trial> trials) = 0;

  /// The microseconds of each launch. All are of one dense problem, whose operands each take under
  /// half of capacity(), and whose addresses count only for being null.
  virtual std::vector<double> time(std::span<const linalg::Launch> launches) = 0;
};

}  // namespace cliffless::plan
