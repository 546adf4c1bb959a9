#include "tuning/field.hpp"

#include <algorithm>
#include <cmath>

namespace cliffless::plan {

Field::Field(const GemmProblem& problem, bool was_small, const Card& card,
             const Estimator& estimator)
    : problem_(problem),
      request_{problem_, card, estimator, was_small ? 0 : max_scratch_bytes,
               was_small ? 0 : SIZE_MAX} {
  Features features;
  for (const Algorithm* algorithm : algorithms()) {
    const bool is_allowed = !algorithm->uses_cublas || !was_small;
    Planner* planner =
        planners_.emplace_back(is_allowed ? algorithm->begin(request_) : nullptr).get();
    std::vector<Ranked>& ranked = ranked_.emplace_back();
    for (int i = 0; planner != nullptr && i < algorithm->configurations; ++i) {
      if (planner->weigh(i, features)) ranked.push_back({i, estimator(*algorithm, features)});
    }
    std::ranges::stable_sort(ranked, {}, &Ranked::microseconds);
  }
}

std::vector<Ranked> Field::distinct(int algorithm) const {
  std::vector<Ranked> found;
  std::ranges::unique_copy(of(algorithm), std::back_inserter(found), {}, &Ranked::microseconds);
  return found;
}

double Field::least_microseconds() const {
  double least = HUGE_VAL;
  for (const auto& ranked : ranked_)
    least = ranked.empty() ? least : std::min(least, ranked[0].microseconds);
  return least;
}

Features Field::features_of(Candidate candidate) {
  Features features;
  planners_.at(candidate.algorithm)->weigh(candidate.configuration, features);
  return features;
}

std::shared_ptr<const Launch> Field::launch_of(Candidate candidate) {
  return planners_.at(candidate.algorithm)->launch(candidate.configuration);
}

}  // namespace cliffless::plan
