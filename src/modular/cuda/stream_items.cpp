// Sends the operands that are in host memory through scratch memory, in chunks.
//
// A copy from or to ordinary host memory holds up the calling thread. So chunks take turns on three
// streams: while the thread collects one chunk and sends the next, two are being computed.
#include <algorithm>

#include "core/cuda/side_stream.hpp"
#include "modular/cuda/copies.hpp"
#include "modular/cuda/from_host.hpp"
#include "modular/cuda/launch.hpp"

namespace cliffless::cuda {
namespace {

using modular::Limb;

constexpr std::int64_t streams = 3;

class HostPipeline {
 public:
  HostPipeline(const ModularProblem& problem, const OnHost& on_host, const plan::ModularPlan& plan)
      : on_host_(on_host), plan_(plan), item_limbs_(on_host.result ? problem.result.limbs : 0) {
    for (std::size_t i = 0; i < modular_inputs.size(); ++i) {
      const ModularInput& input = problem.*modular_inputs[i];
      if (on_host.inputs[i]) (input.is_shared() ? shared_limbs_ : item_limbs_) += input.limbs;
    }
    // A short batch goes whole: its parts would each leave most of the card idle.
    constexpr std::int64_t least_limbs = 1 << 20;
    constexpr std::int64_t most_limbs = plan::max_scratch_bytes / sizeof(Limb);
    chunk_ = problem.count * item_limbs_ < streams * least_limbs
                 ? problem.count
                 : std::min(ceil_div(problem.count, streams), most_limbs / item_limbs_);
    if (plan.tiles.limbs > 0) chunk_ = std::min(round_up(chunk_, plan.tiles.wave()), problem.count);
    turns_ = std::min(streams, ceil_div(problem.count, chunk_));
  }

  [[nodiscard]] std::size_t buffer_bytes() const {
    return sizeof(Limb) * (shared_limbs_ + turns_ * chunk_ * item_limbs_);
  }

  /// Takes them from `buffer`, and points `part` there.
  void send_inputs(ModularProblem& part, bool shared, Limb*& buffer, cudaStream_t stream) const {
    for (std::size_t i = 0; i < modular_inputs.size(); ++i) {
      ModularInput& input = part.*modular_inputs[i];
      if (on_host_.inputs[i] && input.is_shared() == shared)
        input = send_numbers(input, shared ? 1 : part.count, buffer, stream);
    }
  }

  void run(const ModularProblem& problem, const ModularLauncher& launcher, Limb* buffers) const {
    const std::int64_t chunks = ceil_div(problem.count, chunk_);
    const std::vector<SideStream> side_streams(turns_);
    std::vector<ModularProblem> running(turns_);
    for (std::int64_t next = 0; next < chunks + turns_; ++next) {
      const SideStream& stream = side_streams[next % turns_];
      ModularProblem& part = running[next % turns_];
      if (next >= turns_ && on_host_.result) {
        copy_numbers(items_from(problem, (next - turns_) * chunk_, chunk_).result,
                     part.result.as_input(), part.count, stream.get());
      }
      if (next >= chunks) continue;
      part = items_from(problem, next * chunk_, chunk_);
      Limb* buffer = buffers + next % turns_ * chunk_ * item_limbs_;
      send_inputs(part, false, buffer, stream.get());
      if (on_host_.result) part.result = {buffer, part.result.limbs, part.result.limbs};
      if (next > 0 && plan_.writes_scratch()) stream.follow(side_streams[(next - 1) % turns_]);
      launcher.run(part, stream.get());
    }
    for (const SideStream& stream : side_streams) stream.wait();
  }

 private:
  OnHost on_host_;
  const plan::ModularPlan& plan_;
  std::int64_t item_limbs_, shared_limbs_ = 0;
  std::int64_t chunk_ = 0, turns_ = 0;
};

}  // namespace

std::int64_t stream_items(ModularProblem problem, const OnHost& on_host,
                          const ModularResources& resources) {
  cudaStream_t stream = resources.source.stream();
  const plan::ModularPlan plan =
      plan::plan_modular(problem, resources.card, resources.optional_bytes);
  const HostPipeline pipeline(problem, on_host, plan);
  // The workspace may not hold even one item.
  const Scratch scratch(resources.source,
                        plan.scratch_bytes() + sizeof(std::int64_t) + pipeline.buffer_bytes(),
                        Scratch::Workspace::is_passed_over);
  problem.status = reinterpret_cast<std::int64_t*>(scratch.data() + plan.scratch_bytes());
  auto* buffer = reinterpret_cast<Limb*>(problem.status + 1);
  pipeline.send_inputs(problem, true, buffer, stream);
  const ModularLauncher launcher(plan, resources.card, scratch.data());
  launcher.begin(problem, stream);
  check(cudaStreamSynchronize(stream), "wait for the stream");
  pipeline.run(problem, launcher, buffer);
  std::int64_t status = -1;
  copy_and_wait(&status, problem.status, 1, stream);
  return status;
}

}  // namespace cliffless::cuda
