#include "core/backend.hpp"

#include <limits>

#include "core/cuda/pointers.hpp"
#include "core/cuda/relaxed_capture.hpp"
#include "core/cuda/scratch.hpp"
#include "fuse/cuda/run.hpp"
#include "gemm/cublas/launch.hpp"
#include "gemm/launch.hpp"
#include "gemm/select.hpp"
#include "linalg/launch.hpp"
#include "linalg/shapes.hpp"
#include "linalg/vendor/cuda/run.hpp"
#include "measure/cuda/probe.hpp"
#include "modular/cuda/run.hpp"
#include "modular/plan.hpp"
#include "permute/launch.hpp"
#include "support/log.hpp"
#include "tuning/cuda/timer.hpp"
#include "tuning/tune.hpp"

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

std::optional<plan::Forced> forced_algorithm() {
  return plan::parse_forced(environment_text("CLIFFLESS_KERNEL"));
}

/// The kernels move a complex number in one piece, as CUDA's own types allow.
void check_complex_alignment(Type type, std::initializer_list<const Operand*> operands,
                             const Coefficient& alpha, const Coefficient& beta) {
  if (!is_complex(type)) return;
  const auto check = [type](const void* address, const char* name, const char* field) {
    if (reinterpret_cast<std::uintptr_t>(address) % size_of(type) == 0) return;
    refuse("{}.{} is {}, which is not aligned to {} bytes, as {} must be on a GPU", name, field,
           address, size_of(type), name_of(type));
  };
  for (const Operand* operand : operands) {
    if (!operand->indirect) check(operand->data, operand->name, "data");
  }
  check(alpha.pointer, "alpha", "pointer");
  check(beta.pointer, "beta", "pointer");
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
        resources_{scratch_.limit(), scratch_.limit(std::numeric_limits<std::size_t>::max()),
                   context.without_cublas != 0 ? +[] { return false; } : has_cublas,
                   forced_algorithm()},
        is_without_cublas_(context.without_cublas != 0) {}

  void run(const GemmProblem& problem) const override {
    const CallScope scope(*state_);
    check_operands({&problem.a, &problem.b, &problem.c, &problem.bias});
    check_scalars(problem.alpha, problem.beta);
    check_complex_alignment(problem.type, {&problem.a, &problem.b, &problem.c, &problem.bias},
                            problem.alpha, problem.beta);
    const auto choice = selector_->choose(problem, resources_);
    if (&choice->algorithm() == &plan::split_algorithm) return run_split(problem, *choice);
    launch(problem, *choice);
  }

  [[nodiscard]] Plan plan(const GemmProblem& problem) const override {
    const auto choice = selector_->choose(problem, resources_);
    Plan described = figures_of(*choice, problem);
    described.reason = selector_->reason_for(*choice, problem, resources_);
    described.beats_cublas =
        choice->beats_cublas && selector_->compare(problem, resources_)->beats_cublas;
    return described;
  }

  [[nodiscard]] Plan compare(const GemmProblem& problem) const override {
    const auto choice = selector_->compare(problem, resources_);
    if (choice->beats_cublas) return figures_of(*choice, problem);
    return {.kernel = {}, .reason = {}, .cublas_seconds = 1e-6 * choice->cublas_microseconds};
  }

  void run(const TransposeProblem& problem) const override {
    const CallScope scope(*state_);
    check_operands({&problem.in, &problem.out, &problem.blend.addend});
    check_scalars(problem.blend.alpha, problem.blend.beta);
    if (!problem.is_plain())
      check_complex_alignment(problem.blend.type,
                              {&problem.in, &problem.out, &problem.blend.addend},
                              problem.blend.alpha, problem.blend.beta);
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

  void run(const PermuteProblem& problem) const override {
    if (problem.transposition) return run(*problem.transposition);
    const CallScope scope(*state_);
    pointers_.require_accessible(problem.in, "in", "data");
    pointers_.require_accessible(problem.out, "out", "data");
    launch_boxes(problem, plan::plan_box(problem, device_.card), device_, stream_);
  }

  [[nodiscard]] Plan plan(const PermuteProblem& problem) const override {
    if (problem.transposition) return plan(*problem.transposition);
    return describe(plan::plan_box(problem, device_.card), "boxes");
  }

  void run(const ModularProblem& problem) const override {
    const CallScope scope(*state_);
    const auto run_within = [&](std::size_t bytes) {
      run_modular(problem, device_, scratch_, bytes);
    };
    if (!has_memory_for([&] { run_within(plan::most_modular_scratch_bytes); }))
      run_within(plan::max_scratch_bytes);
  }

  [[nodiscard]] Plan plan(const ModularProblem& problem) const override {
    return describe(plan::plan_modular(problem, device_.card,
                                       scratch_.limit(plan::most_modular_scratch_bytes)));
  }

  void run(const linalg::Problem& x) const override {
    const CallScope scope(*state_);
    check_operands({&x.a, &x.b, &x.pivots, &x.result, &x.reals, &x.info});
    check_scalars(x.alpha, {});
    check_complex_alignment(x.type, {&x.a, &x.b, &x.result}, x.alpha, {});
    if (const auto launch = launch_for(x)) return launch_linalg(*launch, queue_);
    if (is_without_cublas_)
      refuse("a side of {} needs cuBLAS, which the context does without", x.side);
    run_by_vendor(x, queue_, scratch_);
  }

  [[nodiscard]] Plan plan(const linalg::Problem& problem) const override {
    return linalg::describe(launch_for(problem), device_.card);
  }

  void run(const fusion::Problem& x) const override {
    const CallScope scope(*state_);
    const auto check = [&](const auto& arguments, const std::vector<int>& ids) {
      for (std::size_t k = 0; k < ids.size(); ++k) {
        check_operands({&arguments[k]});
        check_complex_alignment((*x.program)[ids[k]].type, {&arguments[k]}, {}, {});
      }
    };
    check(x.inputs, x.program->inputs());
    check(x.outputs, x.program->outputs());
    check_operands({&x.info});
    run_fused(x, queue_, scratch_, is_without_cublas_);
  }

  [[nodiscard]] Plan plan(const fusion::Problem& problem) const override {
    const CallScope scope(*state_);
    return plan_fused(problem, queue_, scratch_);
  }

  [[nodiscard]] std::unique_ptr<measuring::Probe> make_probe() const override {
    return cuda::make_probe(*state_, stream_);
  }

  [[nodiscard]] ProfileInUse describe_profile() const override {
    const plan::Evidence& evidence = selector_->evidence();
    return {device_.kind, plan::profile_path(device_.kind).value_or(""), evidence.summary,
            evidence.is_tuned};
  }

  void tune(const TuningRequest& request) const override {
    const CallScope scope(*state_);
    plan::tune(request, device_.kind, device_.card, [&] { return make_timer(queue_); });
    state_->forget_profile();
  }

 private:
  [[nodiscard]] std::optional<linalg::Launch> launch_for(const linalg::Problem& problem) const {
    return choose_launch(problem, selector_->evidence().profile.linalg, device_.card);
  }

  [[nodiscard]] Plan figures_of(const plan::Choice& choice, const GemmProblem& problem) const {
    Plan figures{.kernel = choice.algorithm().name,
                 .reason = {},
                 .beats_cublas = choice.beats_cublas,
                 .scratch_bytes = most_scratch_bytes(problem, choice.route),
                 .seconds = 1e-6 * choice.microseconds,
                 .cublas_seconds = 1e-6 * choice.cublas_microseconds,
                 .goes_in_pieces = choice.route.launch->goes_in_pieces()};
    // Whoever takes a call from cuBLAS may have to find the memory first, and so needs the truth.
    if (choice.beats_cublas && choice.algorithm().uses_cublas) {
      const CallScope scope(*state_);
      figures.scratch_bytes = scratch_bytes(problem, choice.route, queue_);
    }
    return figures;
  }

  void check_operands(std::initializer_list<const Operand*> operands) const {
    for (const Operand* operand : operands)
      pointers_.require_accessible(operand->data, operand->name, "data");
  }

  void check_scalars(const Coefficient& alpha, const Coefficient& beta) const {
    pointers_.require_accessible(alpha.pointer, "alpha", "pointer");
    pointers_.require_accessible(beta.pointer, "beta", "pointer");
  }

  void launch(const GemmProblem& problem, const plan::Choice& choice) const {
    const Scratch scratch(scratch_, scratch_bytes(problem, choice.route, queue_));
    cuda::launch(problem, choice.route, scratch.data(), queue_);
  }

  /// Short of memory, it takes the default path. If that has none either, the full-range path needs
  /// none.
  void run_split(const GemmProblem& problem, const plan::Choice& choice) const {
    if (has_memory_for([&] { launch(problem, choice); })) return;
    GemmProblem plain = problem;
    plain.may_split = false;
    const auto usual = selector_->choose(plain, resources_);
    const bool is_served = has_memory_for([&] { launch(plain, *usual); });
    if (!is_served) cuda::launch(problem, choice.route, nullptr, queue_);
    log_line("gemm {} -> {}: the {} bytes of scratch memory for splitting could not be had",
             describe(problem), is_served ? usual->algorithm().name : "full range",
             choice.route.launch->most_scratch_bytes());
  }

  std::shared_ptr<ContextState> state_;
  const Device& device_;
  cudaStream_t stream_;
  Queue queue_{device_, stream_, *state_};
  std::shared_ptr<const plan::Selector> selector_ = state_->selector();
  PointerCheck pointers_{device_, stream_};
  mutable ScratchSource scratch_;
  plan::Resources resources_;
  bool is_without_cublas_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(cliffless_context_options& options) {
  auto state = ContextState::open(options.device);
  options.device = state->device().ordinal;
  return std::make_unique<CudaBackend>(std::move(state), options);
}

}  // namespace cliffless::cuda
