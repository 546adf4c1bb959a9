// The cases among which a hunt moves.
#pragma once

#include <string>
#include <utility>
#include <variant>

#include "bench/dice.hpp"
#include "bench/gemm_case.hpp"
#include "bench/job.hpp"
#include "bench/transpose_case.hpp"

namespace cliffless::bench {

using Quarry = std::variant<GemmCase, TransposeCase>;

Job job_for(const Quarry& quarry);
std::string label_of(const Quarry& quarry);

/// Two cases near this one. One size is a round number in the first, and one more in the second.
std::pair<Quarry, Quarry> across_a_seam(Quarry quarry, Dice& dice);

class HuntingGround {
 public:
  HuntingGround(double most_bytes, double most_operations)
      : most_bytes_(most_bytes), most_operations_(most_operations) {}

  /// From here up, memory or arithmetic sets the time, and no longer the launch.
  [[nodiscard]] double large_bytes() const { return most_bytes_ / 4; }

  [[nodiscard]] bool holds(const Quarry& quarry) const;
  [[nodiscard]] bool is_large(const Quarry& quarry) const;

  /// What these two give may lie just outside.
  [[nodiscard]] Quarry draw(Dice& dice) const;
  /// With one thing changed.
  [[nodiscard]] Quarry vary(Quarry quarry, Dice& dice) const;

 private:
  double most_bytes_;
  double most_operations_;
};

}  // namespace cliffless::bench
