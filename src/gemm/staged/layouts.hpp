// Chooses how the staged kernel's three operands lie in shared memory.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gemm/staged/plan.hpp"

namespace cliffless::plan {

class Layouts {
 public:
  enum class Goal {
    cheapest_copies,
    fewer_conflicts,  ///< the best trade of dearer copies for fewer bank conflicts
  };

  /// Copies are costed for a block of the `usual` size.
  Layouts(const GemmProblem& problem, CostWeights weights, BlockSize usual);

  /// A plan, as yet without a block's size. None if the tile can use no layout.
  std::optional<StagedPlan> choose(const Tiling& tiling, Goal goal);

 private:
  /// An option, with the bank conflicts that a tiling has in it.
  struct Use {
    const StagingOption* option;
    Costs costs;
  };

  struct Uses {
    std::array<Use, 4> each;
    int size = 0;
  };

  const std::vector<StagingOption>& options(Which source, Options wanted);
  Uses worthwhile(const Tiling& tiling, Which which, Goal goal);
  std::optional<StagedPlan> combine(const Tiling& tiling, Goal goal);

  const GemmProblem& problem_;
  CostWeights weights_;
  int matrices_;
  std::array<std::array<std::vector<StagingOption>, 3>, 2> options_;  ///< made when first wanted
  int last_choice_ = -1;
  std::optional<StagedPlan> last_;
};

}  // namespace cliffless::plan
