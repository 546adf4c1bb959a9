#include "gemm/persistent/plan.hpp"

#include <fmt/format.h>

namespace cliffless::plan {

std::string describe(const PersistentPlan& plan) {
  return fmt::format("block tiles of {}x{} in {} stages; {}x{} warps; {} bytes of shared memory",
                     plan.rows, plan.cols, plan.stages, plan.row_warps.value(),
                     plan.col_warps.value(), plan.shared_bytes);
}

}  // namespace cliffless::plan
