#include "core/backend.hpp"

#include <algorithm>
#include <limits>

#include "core/cuda/pointers.hpp"
#include "core/cuda/relaxed_capture.hpp"
#include "core/cuda/scratch.hpp"
#include "gemm/cublas/cuda/gemm.hpp"
#include "gemm/direct/launch.hpp"
#include "gemm/gemv/launch.hpp"
#include "gemm/general/launch.hpp"
#include "gemm/packed/launch.hpp"
#include "gemm/select.hpp"
#include "gemm/skinny/launch.hpp"
#include "gemm/split/launch.hpp"
#include "gemm/staged/launch.hpp"
#include "gemm/wins.hpp"
#include "measure/cuda/probe.hpp"
#include "modular/cuda/run.hpp"
#include "modular/plan.hpp"
#include "permute/launch.hpp"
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

/// The thread's state during an operation.
struct CallScope {
  explicit CallScope(const ContextState& state) : current(state) {}

  CurrentContext current;
  RelaxedCapture relaxed;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(std::shared_ptr<ContextState> state, const cliffless_context_options& context)
      : state_(std::move(state)),
        device_(state_->device()),
        stream_(context.stream),
        scratch_(state_->pool(), context),
        resources_{scratch_.limit(),
                   context.without_cublas != 0 ? +[] { return false; } : has_cublas,
                   scratch_.limit(std::numeric_limits<std::size_t>::max())} {}

  void run(const GemmProblem& problem) const override {
    const CallScope scope(*state_);
    check_operands({&problem.a, &problem.b, &problem.c});
    check_scalars(problem.alpha, problem.beta);
    const plan::GemmPlan plan = plan::plan_gemm(problem, device_.card, resources_);
    if (plan.kernel == plan::Kernel::split) return run_split(problem, plan.split);
    run_plain(problem, plan);
  }

  [[nodiscard]] Plan plan(const GemmProblem& problem) const override {
    const plan::GemmPlan plan = plan::plan_gemm(problem, device_.card, resources_);
    Plan described = describe(plan);
    described.beats_cublas = plan::beats_cublas(plan, problem, device_.card);
    return described;
  }

  void run(const TransposeProblem& problem) const override {
    const CallScope scope(*state_);
    check_operands({&problem.in, &problem.out, &problem.blend.addend});
    check_scalars(problem.blend.alpha, problem.blend.beta);
    const plan::TransposePlan plan = plan::plan_transpose(problem, device_.card);
    if (plan.obstacle != nullptr) return launch_element_transpose(problem, stream_);
    launch_tiled_transpose(problem, plan, device_, stream_);
  }

  [[nodiscard]] Plan plan(const TransposeProblem& problem) const override {
    const plan::TransposePlan plan = plan::plan_transpose(problem, device_.card);
    Plan described = describe(plan);
    described.beats_cublas = plan::beats_cublas(plan, problem);
    return described;
  }

  void run(const ModularProblem& problem) const override {
    const CallScope scope(*state_);
    run_modular(problem, device_, scratch_);
  }

  [[nodiscard]] Plan plan(const ModularProblem& problem) const override {
    return describe(plan::plan_modular(problem, device_.card, resources_.scratch_bytes));
  }

  [[nodiscard]] std::unique_ptr<measuring::Probe> make_probe() const override {
    return cuda::make_probe(*state_, stream_);
  }

 private:
  void check_operands(std::initializer_list<const Operand*> operands) const {
    for (const Operand* operand : operands)
      pointers_.require_accessible(operand->data, operand->name, "data");
  }

  void check_scalars(const Coefficient& alpha, const Coefficient& beta) const {
    pointers_.require_accessible(alpha.pointer, "alpha", "pointer");
    pointers_.require_accessible(beta.pointer, "beta", "pointer");
  }

  template <class Launch, class KernelPlan>
  void with_scratch(Launch launch, const GemmProblem& problem, const KernelPlan& plan) const {
    const Scratch scratch(scratch_, plan.scratch_bytes);
    launch(problem, plan, scratch.data(), device_, stream_);
  }

  void run_cublas(const GemmProblem& problem, const plan::CublasCalls& calls) const {
    const CublasGemm cublas(*state_, scratch_.limit(plan::cublas_workspace_bytes), stream_);
    const Scratch scratch(scratch_, cublas.scratch_bytes(problem, calls));
    cublas.run(problem, calls, scratch.data());
  }

  void run_packed(const GemmProblem& problem, const plan::PackingPlan& plan) const {
    const std::size_t most_bytes = plan.scratch_bytes - plan.copy_bytes;
    const CublasGemm cublas(*state_, most_bytes, stream_);
    const auto calls = [=](const plan::PackedPiece& piece) {
      return plan::plan_cublas_calls(piece.product, most_bytes);
    };
    std::size_t bytes_for_cublas = 0;
    for (const plan::PackedPiece& piece : packed_pieces(problem, plan, nullptr))
      bytes_for_cublas =
          std::max(bytes_for_cublas, cublas.scratch_bytes(piece.product, calls(piece)));

    const Scratch scratch(scratch_, plan.copy_bytes + bytes_for_cublas);
    for (const plan::PackedPiece& piece : packed_pieces(problem, plan, scratch.data())) {
      if (!piece.before.empty()) launch_copies(piece.before, device_, stream_);
      cublas.run(piece.product, calls(piece), scratch.data() + plan.copy_bytes);
      if (!piece.after.empty()) launch_copies(piece.after, device_, stream_);
    }
  }

  void run_plain(const GemmProblem& problem, const plan::GemmPlan& plan) const {
    switch (plan.kernel) {
      case plan::Kernel::staged: launch_staged(problem, *plan.staged, device_, stream_); break;
      case plan::Kernel::direct: launch_direct(problem, plan.direct, device_, stream_); break;
      case plan::Kernel::gemv: with_scratch(launch_gemv, problem, plan.gemv); break;
      case plan::Kernel::skinny: with_scratch(launch_skinny, problem, *plan.skinny); break;
      case plan::Kernel::split:
        throw Error(Status::internal_error, "a split product is no plain one");
      case plan::Kernel::cublas: run_cublas(problem, plan.cublas); break;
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
    const plan::GemmPlan usual = plan::plan_gemm(plain, device_.card, resources_);
    const bool is_served = has_memory_for([&] { run_plain(plain, usual); });
    if (!is_served) launch_split(problem, plan, nullptr, device_, stream_);
    log_line("gemm {} -> {}: the {} bytes of scratch memory for splitting could not be had",
             describe(problem), is_served ? describe(usual).kernel : "full range",
             plan.scratch_bytes);
  }

  std::shared_ptr<ContextState> state_;
  const Device& device_;
  cudaStream_t stream_;
  PointerCheck pointers_{device_, stream_};
  mutable ScratchSource scratch_;
  plan::Resources resources_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(cliffless_context_options& options) {
  auto state = ContextState::open(options.device);
  options.device = state->device().ordinal;
  return std::make_unique<CudaBackend>(std::move(state), options);
}

}  // namespace cliffless::cuda
