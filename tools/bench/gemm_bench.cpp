#include "bench/gemm_bench.hpp"

#include <algorithm>
#include <cmath>

#include "bench/cuda/entry.hpp"
#include "cliffless/gemm.hpp"
#include "report/units.hpp"

namespace cliffless::bench {
namespace {

/// Enough to pass the cache. Where that would take too many, measure() evicts it as well.
std::int64_t copies_for(const GemmCase& gemm, const DeviceInfo& device) {
  constexpr double most = 64;
  if (gemm.hot) return 1;
  return static_cast<std::int64_t>(
      std::min(most, std::ceil(2.0 * device.cache_bytes / gemm.layout().bytes)));
}

}  // namespace

std::size_t memory_for(std::span<const GemmCase> cases, const DeviceInfo& device) {
  const bool is_gpu = device.architecture > 0;
  // The rest is for evicting the cache, and for the peer.
  const double usable = 0.95 * device.free_bytes - 2.0 * device.cache_bytes;
  std::int64_t most = 0;
  for (const GemmCase& gemm : cases) {
    double needed = gemm.bytes_at_most();
    if (needed <= usable) needed *= copies_for(gemm, device);
    const bool peer_widens = !is_gpu && size_of(gemm.type) == 2;
    if (peer_widens)
      needed +=
          2 * gemm.bytes_at_most() / gemm.batch * std::min<double>(gemm.batch, device.processors);
    if (needed > usable) {
      throw Error(Status::out_of_memory,
                  fmt::format("{} does not fit in memory: it needs {}, and {} can spare {}",
                              gemm.label(), report::format_bytes(needed), device.name,
                              report::format_bytes(std::max(usable, 0.0))));
    }
    most = std::max(most, gemm.layout().bytes * copies_for(gemm, device));
  }
  return most;
}

std::unique_ptr<Peer> make_peer(const Context& context) {
  if constexpr (built_with_cuda) {
    if (context.is_cuda()) return make_cublas_peer(context);
  }
  return make_openblas_peer(context);
}

report::Result GemmBench::run(const GemmCase& gemm) const {
  const std::int64_t copies = copies_for(gemm, machine_.info);
  const GemmData data(workbench_, gemm, copies);
  std::vector<std::array<View<void>, 3>> views;
  views.reserve(copies);
  for (std::int64_t copy = 0; copy < copies; ++copy) views.push_back(data.views(copy));
  const GemmOptions options{.beta = gemm.beta};
  const auto ours = [&](std::int64_t copy) {
    cliffless::gemm(context_, views[copy][0], views[copy][1], views[copy][2], options);
  };
  const Plan plan = plan_gemm(context_, views[0][0], views[0][1], views[0][2], options);

  const auto floor = [&](double bytes, double operations) {
    return floor_seconds(machine_.ceilings, gemm.type, bytes, operations);
  };
  return {.op = "gemm",
          .label = gemm.label(),
          .parameters = gemm.parameters(),
          .bytes = gemm.bytes_moved(),
          .operations = gemm.operations(),
          .floor_seconds = floor(gemm.bytes_moved(), gemm.operations()),
          .bound_by_memory = floor(gemm.bytes_moved(), 0) >= floor(0, gemm.operations()),
          .ours = attempt(plan.kernel, gemm, data, ours),
          .peer = attempt(peer_.name(), gemm, data,
                          [&](std::int64_t copy) { peer_.gemm(data.operands(copy)); })};
}

report::Attempt GemmBench::attempt(std::string name, const GemmCase& gemm, const GemmData& data,
                                   const std::function<void(std::int64_t)>& work) const {
  report::Attempt attempt{std::move(name)};
  const auto check = [&] {
    const Verdict verdict = data.check();
    attempt.error = verdict.error;
    return verdict.right;
  };
  MeasureOptions options{.check = check,
                         .bytes = static_cast<std::size_t>(gemm.layout().bytes),
                         .copies = copies_for(gemm, machine_.info),
                         .hot = gemm.hot,
                         .wait = gemm.wait,
                         .seconds = seconds_};
  if (gemm.beta == 0) {
    options.outputs = {data.output()};
  } else {
    options.prepare = [&data] { data.restore_output(); };
  }
  try {
    attempt.timing = measure(context_, work, options);
  } catch (const Error& error) {
    attempt.failure = error.what();
  }
  return attempt;
}

}  // namespace cliffless::bench
