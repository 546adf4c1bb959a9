// What the API slice needs from a back end.
#pragma once

#include <memory>

#include "cliffless/plan.hpp"
#include "fuse/program.hpp"
#include "gemm/problem.hpp"
#include "linalg/problem.hpp"
#include "measure/probe.hpp"
#include "modular/problem.hpp"
#include "permute/permutation.hpp"
#include "support/fail.hpp"
#include "tuning/request.hpp"

namespace cliffless {

/// One context's share of a back end. Called from many threads at once.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual void run(const GemmProblem& problem) const = 0;
  virtual void run(const TransposeProblem& problem) const = 0;
  virtual void run(const PermuteProblem& problem) const = 0;
  virtual void run(const ModularProblem& problem) const = 0;
  virtual void run(const linalg::Problem& problem) const = 0;
  virtual void run(const fusion::Problem& problem) const = 0;
  [[nodiscard]] virtual Plan plan(const GemmProblem& problem) const = 0;
  [[nodiscard]] virtual Plan plan(const TransposeProblem& problem) const = 0;
  [[nodiscard]] virtual Plan plan(const PermuteProblem& problem) const = 0;
  [[nodiscard]] virtual Plan plan(const ModularProblem& problem) const = 0;
  [[nodiscard]] virtual Plan plan(const linalg::Problem& problem) const = 0;
  [[nodiscard]] virtual Plan plan(const fusion::Problem& problem) const = 0;
  /// See cliffless_compare_gemm.
  [[nodiscard]] virtual Plan compare(const GemmProblem& /*problem*/) const { return {}; }

  [[nodiscard]] virtual std::unique_ptr<measuring::Probe> make_probe() const = 0;

  [[nodiscard]] virtual ProfileInUse describe_profile() const {
    return {.summary = "The CPU has no profile."};
  }

  virtual void tune(const TuningRequest& /*request*/) const { refuse("only a GPU can be tuned"); }
};

// Both factories replace the defaults in `options` by what they chose.

namespace cpu {
std::unique_ptr<Backend> make_backend(cliffless_context_options& options);
}

namespace cuda {
std::unique_ptr<Backend> make_backend(cliffless_context_options& options);
int device_count() noexcept;
}  // namespace cuda

}  // namespace cliffless
