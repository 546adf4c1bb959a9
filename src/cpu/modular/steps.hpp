// The kinds of step (modular/steps.hpp) on a CPU.
#pragma once

#include <atomic>
#include <span>

#include "cliffless/plan.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/parallel.hpp"
#include "modular/problem.hpp"

namespace cliffless::cpu {

/// Or mulmod, or addmod.
void run_powers(const ModularProblem& step, const InstructionSet& set, int threads);
Plan plan_powers(const ModularProblem& step, const InstructionSet& set, int threads);

void run_inverses(const ModularProblem& step, int threads);
void run_pieces(const ModularProblem& step, int threads);
void run_primality_tests(const ModularProblem& step, const InstructionSet& set, int threads);

/// Threads take runs of items as they become free, since lengths may differ within a batch.
class Runs {
 public:
  /// `cycles` is a guess for one item.
  Runs(std::int64_t count, double cycles, int most_threads)
      : threads(cycles * static_cast<double>(count) < min_parallel_cycles
                    ? 1
                    : static_cast<int>(
                          std::min<std::int64_t>(most_threads, std::max<std::int64_t>(count, 1)))),
        length(static_cast<std::int64_t>(std::max(1.0, min_parallel_cycles / cycles))),
        count_(count) {}

  /// Each thread calls `work(for_each_run)`, which calls `take(first, end)` for the runs it gets.
  template <class Work>
  void share(const Work& work) const {
    std::atomic<std::int64_t> next = 0;
    const auto for_each_run = [&](const auto& take) {
      for (std::int64_t first = 0; (first = next.fetch_add(length)) < count_;)
        take(first, std::min(first + length, count_));
    };
    parallel_ranges(threads, threads,
                    [&](std::int64_t /*begin*/, std::int64_t /*end*/) { work(for_each_run); });
  }

  /// The same, with a call for each item.
  template <class Work>
  void share_items(const Work& work) const {
    share([&](const auto& for_each_run) {
      work([&](const auto& take) {
        for_each_run([&](std::int64_t first, std::int64_t end) {
          for (std::int64_t index = first; index < end; ++index) take(index);
        });
      });
    });
  }

  int threads;
  std::int64_t length;

 private:
  std::int64_t count_;
};

template <class Limb>
std::span<Limb> number_at(const ModularOperand<Limb>& operand, std::int64_t index) {
  return {operand.item(index), static_cast<std::size_t>(operand.limbs)};
}

}  // namespace cliffless::cpu
