// All the candidates for one problem, ranked by their estimates.
#pragma once

#include <memory>
#include <vector>

#include "gemm/estimator.hpp"

namespace cliffless::plan {

struct Ranked {
  int configuration;
  double microseconds;
};

/// With as much scratch memory as a context has by default.
class Field {
 public:
  /// `was_small` is is_small_product() of the problem as it was given, in whatever form it is now.
  Field(const GemmProblem& problem, bool was_small, const Card& card, const Estimator& estimator);
  Field(const GemmProblem& problem, const Card& card, const Estimator& estimator)
      : Field(problem, is_small_product(problem), card, estimator) {}
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  /// The quickest first. Configurations that lead to the same plan are all there, side by side.
  [[nodiscard]] const std::vector<Ranked>& of(int algorithm) const { return ranked_.at(algorithm); }

  /// The same, with each plan once.
  [[nodiscard]] std::vector<Ranked> distinct(int algorithm) const;

  /// Of any algorithm.
  [[nodiscard]] double least_microseconds() const;

  /// For one that is ranked.
  Features features_of(Candidate candidate);
  std::shared_ptr<const Launch> launch_of(Candidate candidate);

 private:
  GemmProblem problem_;
  Request request_;
  std::vector<std::unique_ptr<Planner>> planners_;
  std::vector<std::vector<Ranked>> ranked_;
};

}  // namespace cliffless::plan
