#include "gemm/estimator.hpp"

namespace cliffless::plan {

Estimator::Estimator(const Profile& profile, const Card& card) : profile_(profile) {
  slowdown_.fill(profile.rates.cycles_per_microsecond / card.rates.cycles_per_microsecond);
  slowdown_[static_cast<int>(Resource::all)] = slowdown_[static_cast<int>(Resource::factor)] = 1;
  slowdown_[static_cast<int>(Resource::memory)] =
      profile.rates.bytes_per_microsecond / card.rates.bytes_per_microsecond;
}

}  // namespace cliffless::plan
