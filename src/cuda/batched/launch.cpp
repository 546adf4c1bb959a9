#include "cuda/batched/launch.hpp"

#include "cuda/batched/arguments.hpp"
#include "cuda/runtime/launch.hpp"

namespace cliffless::cuda {
namespace {

std::span<const StagedKernel> kernels_for(Type type) {
  switch (type) {
    case Type::f32: return staged_kernels<Type::f32>();
    case Type::f64: return staged_kernels<Type::f64>();
    case Type::f16: return staged_kernels<Type::f16>();
    case Type::bf16: return staged_kernels<Type::bf16>();
  }
  return {};
}

StagedArguments arguments_for(const GemmProblem& problem, const plan::StagedPlan& plan) {
  return {.operands = {{problem.a, plan.a}, {problem.b, plan.b}, {problem.c, plan.c}},
          .batch = problem.batch,
          .alpha = problem.alpha,
          .beta = problem.beta,
          .m = static_cast<int>(problem.m),
          .n = static_cast<int>(problem.n),
          .k = static_cast<int>(problem.k),
          .matrices_per_block = plan.matrices_per_block,
          .slots = plan.slots,
          .copying_threads = plan.all_threads_copy() ? plan.threads : plan::warp_size,
          .row_tiles = plan.row_tiles,
          .col_tiles = plan.col_tiles,
          .bulk = plan.bulk,
          .any_listed = plan.a.listed || plan.b.listed || plan.c.listed};
}

}  // namespace

void launch_staged(const GemmProblem& problem, const plan::StagedPlan& plan, const Device& device,
                   cudaStream_t stream) {
  const StagedKernel kernel = kernels_for(problem.type)[plan.tile];
  constexpr int default_shared_limit = 48 * 1024;
  if (plan.shared_bytes > default_shared_limit) {
    // Always to the card's limit, so that no thread lowers it under another.
    check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device.facts.shared_bytes_per_block),
          "raise a kernel's shared-memory limit");
  }
  launch(kernel,
         {ceil_div(problem.batch.total, plan.matrices_per_block), plan.threads, plan.shared_bytes},
         stream, arguments_for(plan.transposed ? transposed(problem) : problem, plan));
}

std::vector<const void*> all_staged_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    for (const StagedKernel kernel : kernels_for(type)) {
      if (kernel != nullptr) all.push_back(reinterpret_cast<const void*>(kernel));
    }
  }
  return all;
}

}  // namespace cliffless::cuda
