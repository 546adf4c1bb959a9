#include "plan/backend.hpp"

#include <limits>

#include "cuda/batched/launch.hpp"
#include "cuda/cublas/gemm.hpp"
#include "cuda/direct/launch.hpp"
#include "cuda/gemv/launch.hpp"
#include "cuda/general/launch.hpp"
#include "cuda/packing/launch.hpp"
#include "cuda/powmod/run.hpp"
#include "cuda/runtime/guards.hpp"
#include "cuda/runtime/scratch.hpp"
#include "cuda/skinny/launch.hpp"
#include "cuda/split/launch.hpp"
#include "cuda/transpose/launch.hpp"
#include "plan/gemm.hpp"
#include "plan/modular.hpp"
#include "plan/wins.hpp"
#include "support/log.hpp"

namespace cliffless::cuda {
namespace {

/// Scratch memory is taken before anything is written.
template <class Work>
bool has_memory_for(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory) throw;
    return false;
  }
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Device& device, const cliffless_context_options& context)
      : device_(device),
        context_(context),
        resources_{scratch_limit(device, context),
                   context.without_cublas != 0 ? +[] { return false; } : has_cublas,
                   scratch_limit(device, context, std::numeric_limits<std::size_t>::max())} {}

  void run(const GemmProblem& problem) const override {
    const CurrentDevice current(device_.ordinal);
    check_operands({&problem.a, &problem.b, &problem.c});
    check_scalars(problem.alpha, problem.beta);
    const plan::GemmPlan plan = plan::plan_gemm(problem, device_.facts, resources_);
    if (plan.kernel == plan::Kernel::split) return run_split(problem, plan.split);
    run_plain(problem, plan);
  }

  [[nodiscard]] Plan plan(const GemmProblem& problem) const override {
    const plan::GemmPlan plan = plan::plan_gemm(problem, device_.facts, resources_);
    Plan described = describe(plan);
    described.beats_cublas = plan::beats_cublas(plan, problem, device_.facts);
    return described;
  }

  void run(const TransposeProblem& problem) const override {
    const CurrentDevice current(device_.ordinal);
    check_operands({&problem.in, &problem.out, &problem.blend.addend});
    check_scalars(problem.blend.alpha, problem.blend.beta);
    const plan::TransposePlan plan = plan::plan_transpose(problem, device_.facts);
    if (plan.obstacle != nullptr) return launch_element_transpose(problem, context_.stream);
    launch_tiled_transpose(problem, plan, device_, context_.stream);
  }

  [[nodiscard]] Plan plan(const TransposeProblem& problem) const override {
    const plan::TransposePlan plan = plan::plan_transpose(problem, device_.facts);
    Plan described = describe(plan);
    described.beats_cublas = plan::beats_cublas(plan, problem);
    return described;
  }

  void run(const ModularProblem& problem) const override {
    const CurrentDevice current(device_.ordinal);
    run_modular(problem, device_, context_);
  }

  [[nodiscard]] Plan plan(const ModularProblem& problem) const override {
    return describe(plan::plan_modular(problem, device_.facts, resources_.scratch_bytes));
  }

 private:
  void check_operands(std::initializer_list<const Operand*> operands) const {
    for (const Operand* operand : operands)
      check_accessible(device_, operand->data, operand->name, "data");
  }

  void check_scalars(const Coefficient& alpha, const Coefficient& beta) const {
    check_accessible(device_, alpha.pointer, "alpha", "pointer");
    check_accessible(device_, beta.pointer, "beta", "pointer");
  }

  template <class Launch, class KernelPlan>
  void with_scratch(Launch launch, const GemmProblem& problem, const KernelPlan& plan) const {
    if (plan.scratch_bytes == 0) return launch(problem, plan, nullptr, device_, context_.stream);
    const Scratch scratch(device_, context_, plan.scratch_bytes);
    launch(problem, plan, scratch.data(), device_, context_.stream);
  }

  void run_packed(const GemmProblem& problem, const plan::PackingPlan& plan) const {
    const Scratch scratch(device_, context_, plan.scratch_bytes);
    cliffless_context_options for_cublas = context_;
    for_cublas.workspace = scratch.data() + plan.copy_bytes;
    for_cublas.workspace_bytes = plan.scratch_bytes - plan.copy_bytes;
    for (const plan::PackedPiece& piece : packed_pieces(problem, plan, scratch.data())) {
      if (!piece.before.empty()) launch_copies(piece.before, device_, context_.stream);
      cublas_gemm(piece.product, plan::plan_cublas_calls(piece.product, for_cublas.workspace_bytes),
                  device_, for_cublas);
      if (!piece.after.empty()) launch_copies(piece.after, device_, context_.stream);
    }
  }

  void run_plain(const GemmProblem& problem, const plan::GemmPlan& plan) const {
    switch (plan.kernel) {
      case plan::Kernel::staged:
        launch_staged(problem, *plan.staged, device_, context_.stream);
        break;
      case plan::Kernel::direct:
        launch_direct(problem, plan.direct, device_, context_.stream);
        break;
      case plan::Kernel::gemv: with_scratch(launch_gemv, problem, plan.gemv); break;
      case plan::Kernel::skinny: with_scratch(launch_skinny, problem, *plan.skinny); break;
      case plan::Kernel::split:
        throw Error(Status::internal_error, "a split product is no plain one");
      case plan::Kernel::cublas: cublas_gemm(problem, plan.cublas, device_, context_); break;
      case plan::Kernel::packed: run_packed(problem, plan.packing); break;
      case plan::Kernel::general: with_scratch(launch_general, problem, *plan.general); break;
    }
  }

  /// Short of memory, it takes the default path. If that has none either, the full-range path needs
  /// none.
  void run_split(const GemmProblem& problem, const plan::SplitPlan& plan) const {
    if (has_memory_for([&] { with_scratch(launch_split, problem, plan); })) return;
    GemmProblem plain = problem;
    plain.may_split = false;
    const plan::GemmPlan usual = plan::plan_gemm(plain, device_.facts, resources_);
    const bool is_served = has_memory_for([&] { run_plain(plain, usual); });
    if (!is_served) launch_split(problem, plan, nullptr, device_, context_.stream);
    log_line("gemm {} -> {}: the {} bytes of scratch memory for splitting could not be had",
             describe(problem), is_served ? describe(usual).kernel : "full range",
             plan.scratch_bytes);
  }

  const Device& device_;
  cliffless_context_options context_;
  plan::Resources resources_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(cliffless_context_options& options) {
  const Device& device = open_device(options.device);
  options.device = device.ordinal;
  return std::make_unique<CudaBackend>(device, options);
}

}  // namespace cliffless::cuda
