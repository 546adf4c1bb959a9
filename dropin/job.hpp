// A call in the terms of our library.
#pragma once

#include <complex>

#include "call.hpp"
#include "cliffless/cliffless.h"
#include "operands.hpp"
#include "solver_job.hpp"

namespace cliffless::dropin {

class Job {
 public:
  /// The call has no obstacle, and its shape says where the scalars are. It outlives this.
  explicit Job(const Call& call);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// As cliffless_compare_gemm does.
  cliffless_status compare(const cliffless_context* context, cliffless_plan& plan) const;
  cliffless_status run(const cliffless_context* context) const;

  [[nodiscard]] const cliffless_view& output() const {
    return solver_ ? solver_->output() : operands_.c;
  }

 private:
  [[nodiscard]] cliffless_transpose_options transpose_options() const;

  bool is_transposition_;
  Operands operands_ = {};
  cliffless_gemm_options options_ = {};  ///< which point to the operands' bias
  std::optional<SolverJob> solver_;
};

/// `given` is the call's alpha or beta.
cliffless_scalar scalar_of(const void* given, const Shape& x);

/// `scalar` is the call's alpha or beta, in host memory.
std::complex<double> value_of(const void* scalar, const Shape& shape);

}  // namespace cliffless::dropin
