#pragma once

#include <vector>

#include "core/cuda/device.hpp"
#include "modular/plan.hpp"

namespace cliffless::cuda {

/// Queues a problem, or parts of one, whose operands are all in device memory.
class ModularLauncher {
 public:
  /// `table` has the plan's table_bytes.
  ModularLauncher(const plan::ModularPlan& plan, void* table) : plan_(plan), table_(table) {}

  /// Resets the status, and fills the table. It reads only shared operands.
  void begin(const ModularProblem& problem, cudaStream_t stream) const;

  /// `first_index` is that of the part's first item in the caller's batch.
  void run(const ModularProblem& part, std::int64_t first_index, cudaStream_t stream) const;

 private:
  void launch_work(const ModularProblem& problem, bool fills_table, std::int64_t first_index,
                   cudaStream_t stream) const;

  plan::ModularPlan plan_;
  void* table_;
};

std::vector<const void*> all_modular_kernels();

}  // namespace cliffless::cuda
