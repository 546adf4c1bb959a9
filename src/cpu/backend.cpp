#include "core/backend.hpp"

#include <omp.h>

#include <memory>

#include "cpu/blocked.hpp"
#include "cpu/elements.hpp"
#include "cpu/epilogue.hpp"
#include "cpu/fused.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/linalg.hpp"
#include "cpu/modular/run.hpp"
#include "cpu/permute.hpp"
#include "cpu/recipe.hpp"
#include "cpu/small.hpp"
#include "cpu/transpose.hpp"

namespace cliffless::cpu {
namespace {

/// Reads the scalars that were given by pointer, and drops a and b if alpha turns out to be 0.
GemmProblem with_scalars_read(GemmProblem problem) {
  for (Coefficient* scalar : {&problem.alpha, &problem.beta}) {
    with_host_type(problem.type, [scalar]<class T>(T) {
      const HostComplex<double> number(scalar->read<Accumulator<T>>());
      *scalar = {.value = number.re, .imaginary = number.im};
    });
  }
  if (problem.alpha.is(0)) {
    problem.k = 0;
    problem.a = problem.b = {};
  }
  return problem;
}

bool suits_small_gemm(const GemmProblem& problem) {
  return is_small(problem.m, problem.n, problem.k) && !needs_epilogue(problem);
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : set_(choose_instruction_set()), threads_(threads) {}

  void run(const GemmProblem& given) const override {
    const GemmProblem problem = with_scalars_read(given);
    if (problem.k == 0 && problem.beta.is(1) && !problem.has_bias_or_activation()) return;
    if (suits_small_gemm(problem)) {
      SmallGemm(problem, set_, threads_).run();
    } else {
      BlockedGemm(problem, set_, threads_).run();
    }
  }

  /// Scalars given by pointer are not read: they may not be set yet.
  [[nodiscard]] Plan plan(const GemmProblem& problem) const override {
    return suits_small_gemm(problem) ? SmallGemm(problem, set_, threads_).plan()
                                     : BlockedGemm(problem, set_, threads_).plan();
  }

  void run(const TransposeProblem& problem) const override { transpose(problem, threads_); }

  [[nodiscard]] Plan plan(const TransposeProblem& problem) const override {
    return plan_transpose(problem, threads_);
  }

  void run(const PermuteProblem& problem) const override { permute(problem, threads_); }
  [[nodiscard]] Plan plan(const PermuteProblem& problem) const override {
    return plan_permute(problem);
  }

  void run(const ModularProblem& problem) const override { run_modular(problem, set_, threads_); }

  [[nodiscard]] Plan plan(const ModularProblem& problem) const override {
    return plan_modular(problem, set_, threads_);
  }

  void run(const linalg::Problem& problem) const override { run_linalg(problem, threads_); }

  [[nodiscard]] Plan plan(const linalg::Problem& problem) const override {
    return plan_linalg(problem, threads_);
  }

  void run(const fusion::Problem& problem) const override { run_fused(problem, threads_); }

  [[nodiscard]] Plan plan(const fusion::Problem& problem) const override {
    return plan_fused(problem, threads_);
  }

  [[nodiscard]] std::unique_ptr<measuring::Probe> make_probe() const override {
    return measuring::make_cpu_probe(threads_);
  }

 private:
  const InstructionSet& set_;
  int threads_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(cliffless_context_options& options) {
  if (options.threads == 0) options.threads = omp_get_max_threads();
  return std::make_unique<CpuBackend>(static_cast<int>(options.threads));
}

}  // namespace cliffless::cpu
