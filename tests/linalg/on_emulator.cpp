// The GPU's plans and kernels without a GPU, each time in another of the launch's shapes.
#include "api/linalg_problem.hpp"
#include "cpu/elements.hpp"
#include "linalg/block.hpp"
#include "linalg/host_block.hpp"
#include "linalg/place.hpp"
#include "linalg/shapes.hpp"
#include "support/random.hpp"

namespace cliffless::test {
namespace {

template <class T, int index = 0>
void run_block(const linalg::Launch& launch, unsigned block) {
  if constexpr (index < linalg::kernels.size()) {
    if (launch.kernel != index) return run_block<T, index + 1>(launch, block);
    constexpr linalg::Kernel kernel = linalg::kernels[index];
    linalg::BlockProgram<HostBlock, T, kernel.workers, kernel.factoring, kernel.solves>(
        launch.arguments, block)
        .run();
  }
}

void emulate(const linalg::Call& call, const linalg::Options& options) {
  static Random random(24);
  const auto problem =
      api::make_linalg_problem(linalg::detail::raw(call), linalg::detail::raw(options));
  if (!problem) return;
  // With one multiprocessor, a short batch fills its blocks too.
  plan::Card card{.instruction_set = 90,
                  .multiprocessors = 1,
                  .shared_bytes_per_block = 227 << 10,
                  .shared_bytes_per_multiprocessor = 228 << 10};
  if (random.chance(0.3) && problem->side < 48) card = plan::portable(card);
  linalg::Configuration any;
  std::ranges::transform(any.radices, any.digits.begin(),
                         [](int radix) { return random.bits() % radix; });
  const auto launch = choose_launch(*problem, {{class_of(*problem), any}}, card);
  if (!launch) FAIL() << "there is no launch";
  const bool goes_backwards = random.chance(0.5);
  cpu::with_host_type(problem->type, [&]<class T>(T) {
    if constexpr (sizeof(T) > 2) {
      for (unsigned block = 0; block < launch->blocks; ++block) {
        HostBlock::run(launch->threads, launch->shared_bytes, goes_backwards,
                       [&] { run_block<T>(*launch, block); });
      }
    }
  });
}

}  // namespace

const Place& place() {
  static const Place emulator{
      Device::cpu, {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 21, 35}, 300, 1500, emulate};
  return emulator;
}

}  // namespace cliffless::test
