#include "cuda/skinny/launch.hpp"

#include "cuda/runtime/launch.hpp"
#include "cuda/skinny/arguments.hpp"
#include "cuda/slices/launch.hpp"

namespace cliffless::cuda {

void launch_skinny(const GemmProblem& problem, const plan::SkinnyPlan& plan, void* scratch,
                   const Device& device, cudaStream_t stream) {
  const SkinnyKernels kernels = skinny_kernels(problem.type)[plan.tile];
  launch(plan.axis == plan::Axis::m ? kernels.along_m : kernels.along_k,
         {plan.row_blocks * plan.col_blocks * plan.slices * problem.batch.total, plan.threads,
          plan.shared_bytes, device.overlaps_launches},
         stream, {plan.transposed ? transposed(problem) : problem, plan, scratch});
  if (plan.slices > 1) launch_add_slices(problem, plan.slices, scratch, device, stream);
}

std::vector<const void*> all_skinny_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    for (const SkinnyKernels& kernels : skinny_kernels(type)) {
      all.push_back(reinterpret_cast<const void*>(kernels.along_m));
      all.push_back(reinterpret_cast<const void*>(kernels.along_k));
    }
  }
  return all;
}

}  // namespace cliffless::cuda
