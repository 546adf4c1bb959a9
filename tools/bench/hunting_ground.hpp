// The cases among which a hunt moves.
#pragma once

#include <string>
#include <utility>
#include <variant>

#include "bench/gemm_cases.hpp"
#include "bench/job.hpp"
#include "bench/linalg_case.hpp"
#include "bench/random.hpp"
#include "bench/transpose_case.hpp"

namespace cliffless::bench {

using Case = std::variant<GemmCase, TransposeCase, LinalgCase>;

Job job_for(const Case& subject);
std::string label_of(const Case& subject);

/// Two cases near this one. One size is a round number in the first, and one more in the second.
std::pair<Case, Case> across_a_seam(Case subject, Random& random);

class HuntingGround {
 public:
  /// `kinds` may narrow it to some types, and give every product a bias, one of some activations or
  /// an f32 result. Those three leave out all but products.
  HuntingGround(double most_bytes, double most_operations, GemmRequest kinds = {});

  /// From here up, memory or arithmetic sets the time, and no longer the launch.
  [[nodiscard]] double large_bytes() const { return most_bytes_ / 4; }

  [[nodiscard]] bool holds(const Case& subject) const;
  [[nodiscard]] bool is_large(const Case& subject) const;

  /// What these two give may lie just outside.
  [[nodiscard]] Case draw(Random& random) const;
  /// With one thing changed.
  [[nodiscard]] Case vary(Case subject, Random& random) const;

 private:
  [[nodiscard]] Case draw_dense(double bytes, Random& random) const;
  void vary_kind(GemmCase& x, Random& random) const;
  void vary_kind(TransposeCase& x, Random& random) const;
  void vary_kind(LinalgCase& x, Random& random) const;

  double most_bytes_;
  double most_operations_;
  GemmRequest products_;
  std::vector<Type> moved_types_, solved_types_;
};

}  // namespace cliffless::bench
