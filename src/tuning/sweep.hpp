// Times random problems, each with the plans that look best and some others, and fits the models
// to the times. Each fit guides the timing that follows it.
#pragma once

#include <vector>

#include "tuning/cases.hpp"
#include "tuning/fit.hpp"
#include "tuning/timer.hpp"

namespace cliffless::plan {

class Sweep {
 public:
  /// `prior` has models, from any card.
  Sweep(Profile prior, const Card& card);

  void time_some_cases(Timer& timer);
  void fit();

  /// With the latest fit, and the prior's shortlists.
  [[nodiscard]] const Profile& profile() const { return profile_; }

 private:
  struct Case;

  /// The plan of an algorithm that looked best for a problem.
  struct Favourite {
    int algorithm, family;
    double least_microseconds;
    Timing timing;
  };

  /// All that was timed of one algorithm.
  struct Record {
    std::vector<Term> terms;
    std::vector<std::vector<Observation>> families;
  };

  [[nodiscard]] Case prepare(std::uint64_t seed, std::size_t most_bytes) const;
  void keep(const Case& one, std::span<const double> times);

  void fit_margins();

  Card card_;
  Profile prior_, profile_;
  std::vector<Record> records_;
  std::vector<std::vector<Favourite>> favourites_;  ///< of each problem
  std::uint64_t cases_ = 0;
};

}  // namespace cliffless::plan
