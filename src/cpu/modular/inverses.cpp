#include "modular/inverses.hpp"

#include <mutex>
#include <vector>

#include "cpu/modular/steps.hpp"

namespace cliffless::cpu {

void run_inverses(const ModularProblem& step, int threads) {
  std::mutex mutex;
  const auto report_failure = [&](std::int64_t index) {
    const std::scoped_lock lock(mutex);
    if (*step.status < 0 || index < *step.status) *step.status = index;
  };
  Runs(step.count, 400.0 * step.modulus.limbs, threads).share_items([&](const auto& for_each_item) {
    std::vector<std::uint64_t> memory(
        modular::Euclid<std::uint64_t>::memory_digits(step.a.limbs, step.modulus.limbs));
    for_each_item([&](std::int64_t index) {
      if (!modular::invert_item(step, index, memory.data()))
        report_failure(step.first_index + index);
    });
  });
}

}  // namespace cliffless::cpu
