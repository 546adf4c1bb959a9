#include "cuda/powmod/run.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "cuda/powmod/launch.hpp"
#include "cuda/runtime/check.hpp"
#include "cuda/runtime/scratch.hpp"
#include "cuda/runtime/side_stream.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

using Limb = std::uint32_t;

bool is_in_host_memory(const void* data) {
  if (data == nullptr) return false;
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, data), "look up a pointer");
  return attributes.type == cudaMemoryTypeUnregistered || attributes.type == cudaMemoryTypeHost;
}

/// Between host and device memory, either way.
void copy_numbers(const ModularOutput& to, const ModularInput& from, std::int64_t count,
                  cudaStream_t stream) {
  const std::size_t bytes = sizeof(Limb) * from.limbs;
  const bool is_dense = count == 1 || (to.stride == from.limbs && from.stride == from.limbs);
  check(is_dense ? cudaMemcpyAsync(to.data, from.data, count * bytes, cudaMemcpyDefault, stream)
                 : cudaMemcpy2DAsync(to.data, sizeof(Limb) * to.stride, from.data,
                                     sizeof(Limb) * from.stride, bytes, count, cudaMemcpyDefault,
                                     stream),
        "copy numbers between the host and the GPU");
}

/// Sends the operands that are in host memory through scratch memory, in chunks.
///
/// A copy from or to ordinary host memory holds up the calling thread. So chunks take turns on
/// three streams: while the thread collects one chunk and sends the next, two are being computed.
class HostPipeline {
 public:
  explicit HostPipeline(const ModularProblem& problem)
      : problem_(problem), result_on_host_(is_in_host_memory(problem.result.data)) {
    if (result_on_host_) item_bytes_ = sizeof(Limb) * problem.result.limbs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ModularInput& input = problem.*inputs[i];
      on_host_[i] = is_in_host_memory(input.data);
      if (on_host_[i])
        (input.is_shared() ? shared_bytes_ : item_bytes_) += sizeof(Limb) * input.limbs;
    }
  }

  [[nodiscard]] bool is_needed() const { return item_bytes_ + shared_bytes_ > 0; }

  void run(const Device& device, cliffless_context_options context) {
    context.workspace = nullptr;  // it may not hold even one item
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(context.stream, &capture), "query the stream");
    if (capture != cudaStreamCaptureStatusNone)
      refuse("an operand is in host memory, so the call cannot be captured in a graph");
    // Earlier work may be writing the host's operands.
    check(cudaStreamSynchronize(context.stream), "wait for the stream");
    if (on_host_.back()) refuse_zero_modulus(problem_);

    const plan::ModularPlan plan = plan::plan_modular(problem_, device.facts, max_scratch_bytes);
    const Scratch scratch(device, context, plan.table_bytes + shared_bytes_ + chunk_memory_bytes());
    if (scratch.data() == nullptr)
      fail(Status::out_of_memory, "this driver has no memory pools: give the context an allocator");
    auto* room = reinterpret_cast<Limb*>(scratch.data() + plan.table_bytes);
    send_inputs(problem_, true, room, context.stream);
    const ModularLauncher launcher(plan, scratch.data());
    launcher.begin(problem_, context.stream);
    check(cudaStreamSynchronize(context.stream), "wait for the stream");
    run_chunks(launcher, room);
  }

 private:
  static constexpr std::array inputs = {&ModularProblem::a, &ModularProblem::b,
                                        &ModularProblem::modulus};
  static constexpr std::int64_t streams = 3;

  [[nodiscard]] std::size_t chunk_memory_bytes() const {
    if (item_bytes_ == 0) return 0;
    const std::size_t most_items = streams * (max_scratch_bytes / item_bytes_);
    return item_bytes_ * std::min<std::size_t>(round_up(problem_.count, streams), most_items);
  }

  /// Takes them from `room`, and points `part` there.
  void send_inputs(ModularProblem& part, bool shared, Limb*& room, cudaStream_t stream) const {
    const std::int64_t count = shared ? 1 : part.count;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      ModularInput& input = part.*inputs[i];
      if (!on_host_[i] || input.is_shared() != shared) continue;
      const ModularOutput copy{room, input.limbs, shared ? 0 : input.limbs};
      copy_numbers(copy, input, count, stream);
      input = {copy.data, copy.limbs, copy.stride};
      room += count * input.limbs;
    }
  }

  void run_chunks(const ModularLauncher& launcher, Limb* rooms) const {
    // A short batch goes whole: its parts would each leave most of the card idle.
    constexpr std::size_t least_chunk_bytes = 4 << 20;
    const std::size_t bytes = chunk_memory_bytes();
    const std::int64_t turns = bytes < streams * least_chunk_bytes ? 1 : streams;
    const std::int64_t chunk =
        turns == 1 ? problem_.count : static_cast<std::int64_t>(bytes / item_bytes_) / turns;
    const std::int64_t chunks = ceil_div(problem_.count, chunk);

    const std::vector<SideStream> side_streams(turns);
    std::vector<ModularProblem> running(turns);
    for (std::int64_t next = 0; next < chunks + turns; ++next) {
      cudaStream_t stream = side_streams[next % turns].get();
      ModularProblem& part = running[next % turns];
      if (next >= turns && result_on_host_) {
        ModularOutput to = problem_.result;
        to.data = to.item((next - turns) * chunk);
        copy_numbers(to, {part.result.data, to.limbs, to.limbs}, part.count, stream);
      }
      if (next >= chunks) continue;
      part = items_from(problem_, next * chunk, chunk);
      Limb* room = rooms + next % turns * chunk * (item_bytes_ / sizeof(Limb));
      send_inputs(part, false, room, stream);
      if (result_on_host_) part.result = {room, part.result.limbs, part.result.limbs};
      launcher.run(part, next * chunk, stream);
    }
    for (const SideStream& stream : side_streams) stream.wait();
  }

  ModularProblem problem_;
  bool result_on_host_;
  std::array<bool, inputs.size()> on_host_{};
  std::size_t item_bytes_ = 0;
  std::size_t shared_bytes_ = 0;
};

}  // namespace

void run_modular(const ModularProblem& problem, const Device& device,
                 const cliffless_context_options& context) {
  check_accessible(device, problem.status, "options", "status");
  if (HostPipeline pipeline(problem); pipeline.is_needed()) return pipeline.run(device, context);

  const plan::ModularPlan plan =
      plan::plan_modular(problem, device.facts, scratch_limit(device, context));
  std::optional<Scratch> table;
  if (plan.table_bytes > 0) table.emplace(device, context, plan.table_bytes);
  const ModularLauncher launcher(plan, table ? table->data() : nullptr);
  launcher.begin(problem, context.stream);
  launcher.run(problem, 0, context.stream);
}

}  // namespace cliffless::cuda
