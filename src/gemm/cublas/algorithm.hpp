// The expected time of cuBLAS 13.0 on an H100, and when a kernel of ours should take its place.
#pragma once

#include "gemm/model.hpp"

namespace cliffless::plan {

/// Fitted where m and n exceed 1.
Estimate<21, 18> estimate_for_cublas(const GemmProblem& problem, const Card& card);

/// A kernel of ours must be expected to take less than this, so that it seldom loses.
double microseconds_to_beat_cublas(const GemmProblem& problem, double cublas_microseconds);

}  // namespace cliffless::plan
