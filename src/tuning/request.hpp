// What the API asks of tuning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gemm/problem.hpp"

namespace cliffless {

struct TuningRequest {
  double seconds = 0;
  std::vector<GemmProblem> calls;  ///< to measure, whose data is not touched; or none, for the card
  std::function<void(double share)> report_progress;
  std::function<void(std::size_t call, const char* kernel, double seconds, double cublas_seconds)>
      report_call;
  bool only_linalg = false;
};

struct ProfileInUse {
  std::string card = {};
  std::string path = {};
  std::string summary = {};
  bool is_tuned = false;
};

}  // namespace cliffless
