#include "cuda/batched/launch.hpp"

#include <algorithm>
#include <utility>

#include "cuda/batched/arguments.hpp"
#include "cuda/runtime/check.hpp"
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

/// The blocks whose spans, widened to whole chunks, stay within the operands.
std::pair<unsigned, unsigned> plain_blocks(const GemmProblem& problem, const plan::StagedPlan& plan) {
  if (plan.all_threads_copy() || problem.k == 0) return {};
  std::int64_t begin = 0;
  std::int64_t end = problem.batch.total;
  for (const auto& [operand, staging] : {std::pair(&problem.a, &plan.a), {&problem.b, &plan.b}, {&problem.c, &plan.c}}) {
    if (staging->listed || staging->one_by_one) return {};
    const std::int64_t stride = staging->matrix_stride;
    const std::int64_t margin = stride > 0 ? ceil_div(std::int64_t{plan::chunk_bytes}, stride) : problem.batch.total;
    const auto first_byte = reinterpret_cast<std::uintptr_t>(operand->data);
    const auto past_last_byte = first_byte + (problem.batch.total - 1) * stride + staging->line_bytes;
    if (first_byte % plan::chunk_bytes != 0) begin = std::max(begin, margin);
    if (past_last_byte % plan::chunk_bytes != 0) end = std::min(end, problem.batch.total - margin);
  }
  const int per_block = plan.matrices_per_block;
  return {ceil_div(begin, per_block), end == problem.batch.total ? ceil_div(end, per_block) : std::max<std::int64_t>(end, 0) / per_block};
}

StagedArguments arguments_for(const GemmProblem& problem, const plan::StagedPlan& plan) {
  const auto [first_plain_block, end_of_plain_blocks] = plain_blocks(problem, plan);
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
          .first_plain_block = first_plain_block,
          .end_of_plain_blocks = end_of_plain_blocks,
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
         {ceil_div(problem.batch.total, plan.matrices_per_block), plan.threads, plan.shared_bytes, device.overlaps_launches},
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
