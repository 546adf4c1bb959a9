// Finds the weights of one family of a model from timings.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "gemm/model.hpp"

namespace cliffless::plan {

struct Timing {
  Weights counts;  ///< of the terms
  float microseconds;
};

/// The timings of one problem with plans of one family.
struct Observation {
  std::vector<Timing> timings;
  float best_microseconds;  ///< of any algorithm
};

/// `resources` are the terms'. Where the observations say little, the result stays near `prior`.
Fit fit_family(std::span<const Observation> observations, std::span<const Resource> resources,
               const Fit& prior);

}  // namespace cliffless::plan
