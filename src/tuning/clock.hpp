#pragma once

#include <algorithm>
#include <chrono>

#include "tuning/request.hpp"

namespace cliffless::plan {

/// Of one request, which outlives it.
class Clock {
 public:
  explicit Clock(const TuningRequest& request) : request_(request) {}

  /// Of the time that the request allows.
  [[nodiscard]] double share() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() /
           request_.seconds;
  }

  /// Reports the progress too, so it is for the requesting thread.
  [[nodiscard]] bool is_before(double end) const {
    request_.report_progress(std::min(share(), 1.0));
    return share() < end;
  }

 private:
  const TuningRequest& request_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace cliffless::plan
