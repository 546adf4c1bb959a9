// A prodmod with some operand in host memory. It is halved until a part fits in scratch memory.
#include <algorithm>
#include <vector>

#include "modular/cuda/copies.hpp"
#include "modular/cuda/from_host.hpp"
#include "modular/cuda/launch.hpp"

namespace cliffless::cuda {
namespace {

using modular::Limb;

constexpr std::size_t most_buffer_bytes = 3 * plan::max_scratch_bytes;

std::int64_t first_of(std::int64_t status, std::int64_t later) {
  return status >= 0 ? status : later;
}

/// The terms from `first` to `end`, with no offsets before them.
void keep_terms(ModularProblem& problem, std::int64_t first, std::int64_t end) {
  if (!problem.terms.repeats_a) problem.a.data = problem.a.item(first);
  if (!problem.terms.repeats_b) problem.b.data = problem.b.item(first);
  problem.terms.segments = {problem.count, end - first};
}

class SegmentStream {
 public:
  explicit SegmentStream(const ModularResources& resources) : resources_(resources) {}

  /// Its offsets are in host memory, and in order.
  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard]] std::int64_t run(const ModularProblem& problem, const OnHost& on_host) const {
    if (buffer_bytes(problem, on_host) <= most_buffer_bytes) return run_whole(problem, on_host);
    if (problem.count > 1) {
      const std::int64_t half = problem.count / 2;
      const std::int64_t status = run(items_from(problem, 0, half), on_host);
      return first_of(status, run(items_from(problem, half, problem.count), on_host));
    }

    const int limbs = problem.modulus.limbs;
    std::vector<Limb> halves(2 * limbs);
    const std::int64_t first = problem.terms.segments.begin(0), count = terms_in(problem);
    std::int64_t status = -1;
    for (int half = 0; half < 2; ++half) {
      ModularProblem part = problem;
      part.terms.repeats_a = part.terms.repeats_b = false;  // as there is no second segment
      keep_terms(part, first + half * count / 2, first + (half + 1) * count / 2);
      part.result = {halves.data() + half * limbs, limbs, limbs};
      status = first_of(status, run(part, {on_host.inputs, true}));
    }
    const ModularProblem both{.operation = ModularOperation::prodmod,
                              .count = 1,
                              .a = {halves.data(), limbs, limbs},
                              .modulus = problem.modulus,
                              .result = problem.result,
                              .first_index = problem.first_index,
                              .terms = {.segments = {1, 2}}};
    return first_of(status, run_whole(both, {{true, false, on_host.inputs[2]}, on_host.result}));
  }

 private:
  static std::int64_t terms_in(const ModularProblem& problem) {
    return problem.terms.segments.begin(problem.count) - problem.terms.segments.begin(0);
  }

  /// Of each of modular_inputs.
  static std::array<std::int64_t, 3> numbers_in(const ModularProblem& problem) {
    const std::int64_t terms = terms_in(problem);
    const auto of = [&](const ModularInput& input, bool repeats) {
      return input.is_shared() ? 1 : terms / (repeats ? problem.count : 1);
    };
    return {of(problem.a, problem.terms.repeats_a), of(problem.b, problem.terms.repeats_b),
            problem.modulus.is_shared() ? 1 : problem.count};
  }

  /// For the status, the offsets, the inputs and the result.
  static std::size_t buffer_bytes(const ModularProblem& problem, const OnHost& on_host) {
    const bool has_offsets = problem.terms.segments.offsets != nullptr;
    std::int64_t limbs = on_host.result ? problem.count * problem.result.limbs : 0;
    for (std::size_t i = 0; i < modular_inputs.size(); ++i)
      limbs += on_host.inputs[i] ? numbers_in(problem)[i] * (problem.*modular_inputs[i]).limbs : 0;
    return sizeof(std::int64_t) * (has_offsets ? problem.count + 2 : 1) + sizeof(Limb) * limbs;
  }

  [[nodiscard]] std::int64_t run_whole(const ModularProblem& problem, const OnHost& on_host) const {
    cudaStream_t stream = resources_.source.stream();
    const modular::Segments& segments = problem.terms.segments;
    ModularProblem sent = problem;
    keep_terms(sent, segments.begin(0), segments.begin(problem.count));
    std::vector<std::int64_t> offsets(segments.offsets != nullptr ? problem.count + 1 : 0);
    for (std::size_t i = 0; i < offsets.size(); ++i)
      offsets[i] = segments.offsets[i] - segments.offsets[0];
    if (!offsets.empty()) sent.terms.segments.offsets = offsets.data();
    sent.terms.longest = longest_of(sent.terms.segments);

    const plan::ModularPlan plan = plan::plan_modular(sent, resources_.card, 0);
    const Scratch scratch(resources_.source, plan.scratch_bytes() + buffer_bytes(problem, on_host),
                          Scratch::Workspace::is_passed_over);
    sent.status = reinterpret_cast<std::int64_t*>(scratch.data() + plan.scratch_bytes());
    if (!offsets.empty()) {
      sent.terms.segments.offsets = sent.status + 1;
      copy_and_wait(sent.status + 1, offsets.data(), offsets.size(), stream);
    }
    auto* buffer = reinterpret_cast<Limb*>(sent.status + 1 + offsets.size());
    for (std::size_t i = 0; i < modular_inputs.size(); ++i) {
      ModularInput& input = sent.*modular_inputs[i];
      if (on_host.inputs[i]) input = send_numbers(input, numbers_in(problem)[i], buffer, stream);
    }
    if (on_host.result) sent.result = {buffer, problem.result.limbs, problem.result.limbs};

    const ModularLauncher launcher(plan, resources_.card, scratch.data());
    launcher.begin(sent, stream);
    launcher.run(sent, stream);
    if (on_host.result) copy_numbers(problem.result, sent.result.as_input(), sent.count, stream);
    std::int64_t status = -1;
    copy_and_wait(&status, sent.status, 1, stream);
    return status;
  }

  const ModularResources& resources_;
};

}  // namespace

std::int64_t stream_segments(ModularProblem problem, const OnHost& on_host,
                             const ModularResources& resources) {
  modular::Segments& segments = problem.terms.segments;
  std::vector<std::int64_t> offsets;
  if (segments.offsets != nullptr && !on_host.offsets) {
    offsets.resize(segments.count + 1);
    copy_and_wait(offsets.data(), segments.offsets, offsets.size(), resources.source.stream());
    segments.offsets = offsets.data();
  }
  refuse_disordered_offsets(segments);
  return SegmentStream(resources).run(problem, on_host);
}

}  // namespace cliffless::cuda
