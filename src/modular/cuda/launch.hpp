#pragma once

#include <vector>

#include "core/cuda/device.hpp"
#include "modular/plan.hpp"

namespace cliffless::cuda {

/// Queues a problem, or parts of one, whose operands are all in device memory.
class ModularLauncher {
 public:
  /// `scratch` has the plan's scratch_bytes().
  ModularLauncher(const plan::ModularPlan& plan, const plan::Card& card, char* scratch)
      : plan_(plan), card_(card), rows_(scratch), kernel_scratch_(scratch + plan.row_bytes()) {}

  /// Resets the status, and fills the table. It reads only shared operands.
  void begin(const ModularProblem& problem, cudaStream_t stream) const;

  void run(const ModularProblem& part, cudaStream_t stream) const;

 private:
  void run_step(const ModularProblem& step, cudaStream_t stream) const;
  void run_powers(const ModularProblem& step, cudaStream_t stream) const;
  void run_primality_tests(const ModularProblem& step, cudaStream_t stream) const;

  plan::ModularPlan plan_;
  const plan::Card& card_;
  char* rows_;
  char* kernel_scratch_;
};

std::vector<const void*> all_modular_kernels();

}  // namespace cliffless::cuda
