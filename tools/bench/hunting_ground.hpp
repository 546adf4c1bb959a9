// The cases among which a hunt moves.
#pragma once

#include <string>
#include <utility>
#include <variant>

#include "bench/gemm_case.hpp"
#include "bench/job.hpp"
#include "bench/random.hpp"
#include "bench/transpose_case.hpp"

namespace cliffless::bench {

using Case = std::variant<GemmCase, TransposeCase>;

Job job_for(const Case& subject);
std::string label_of(const Case& subject);

/// Two cases near this one. One size is a round number in the first, and one more in the second.
std::pair<Case, Case> across_a_seam(Case subject, Random& random);

class HuntingGround {
 public:
  HuntingGround(double most_bytes, double most_operations)
      : most_bytes_(most_bytes), most_operations_(most_operations) {}

  /// From here up, memory or arithmetic sets the time, and no longer the launch.
  [[nodiscard]] double large_bytes() const { return most_bytes_ / 4; }

  [[nodiscard]] bool holds(const Case& subject) const;
  [[nodiscard]] bool is_large(const Case& subject) const;

  /// What these two give may lie just outside.
  [[nodiscard]] Case draw(Random& random) const;
  /// With one thing changed.
  [[nodiscard]] Case vary(Case subject, Random& random) const;

 private:
  double most_bytes_;
  double most_operations_;
};

}  // namespace cliffless::bench
