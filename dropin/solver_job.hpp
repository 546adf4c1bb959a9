// A factorisation or a solve in the terms of our library.
#pragma once

#include "call.hpp"
#include "cliffless/linalg.h"

namespace cliffless::dropin {

class SolverJob {
 public:
  /// The call has no obstacle, and outlives this.
  explicit SolverJob(const Call& call);
  SolverJob(const SolverJob&) = delete;
  SolverJob& operator=(const SolverJob&) = delete;

  cliffless_status compare(const cliffless_context* context, cliffless_plan& plan) const;
  cliffless_status run(const cliffless_context* context) const;

  [[nodiscard]] const cliffless_view& output() const { return result_; }

 private:
  const Call& given_;
  cliffless_view a_, result_, pivots_, values_, info_;
  cliffless_linalg_call call_;  ///< these two point to those
  cliffless_linalg_options options_ = cliffless_linalg_defaults();
};

}  // namespace cliffless::dropin
