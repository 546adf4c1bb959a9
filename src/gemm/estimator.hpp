// A profile's models, applied to a card that may be another than the one they were fitted on.
#pragma once

#include "gemm/algorithm.hpp"
#include "tuning/profile.hpp"

namespace cliffless::plan {

class Estimator {
 public:
  /// The profile has models, and outlives this.
  Estimator(const Profile& profile, const Card& card);

  /// In microseconds.
  double operator()(const Algorithm& algorithm, const Features& features) const {
    return model_of(algorithm).microseconds(features, slowdown_);
  }

  [[nodiscard]] const Fit& fit(const Algorithm& algorithm, int family) const {
    return model_of(algorithm).families.at(family);
  }

  [[nodiscard]] const ResourceTimes& slowdown() const { return slowdown_; }

 private:
  [[nodiscard]] const Model& model_of(const Algorithm& algorithm) const {
    return profile_.models.at(index_of(algorithm));
  }

  const Profile& profile_;
  ResourceTimes slowdown_;
};

}  // namespace cliffless::plan
