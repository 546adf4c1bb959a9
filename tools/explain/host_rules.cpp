// How the host feeds the GPU.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "binary/names.hpp"
#include "explain/coverage.hpp"
#include "explain/rules.hpp"
#include "findings/static_rules.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using findings::Id;
using report::format_bandwidth;
using report::format_bytes;
using report::format_seconds;
using trace::Operation;
using trace::to_seconds;

/// Copies that take less than this in all are not worth anyone's attention.
constexpr double least_copy_seconds = 5e-3;

std::uint32_t greatest(const std::map<std::uint32_t, double>& by_launch) {
  return std::ranges::max_element(by_launch, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

/// A benchmark that waits for each sample leaves the device idle on purpose.
bool is_timed_alone(const Profile& profile, const Operation& operation) {
  const auto& all = profile.timed_work();
  const auto after = std::ranges::lower_bound(
      all, operation.correlation, {}, [](const TimedWork& work) { return work.timing.first; });
  return after != all.begin() && operation.correlation < std::prev(after)->timing.last &&
         std::prev(after)->operations <= 4;
}

std::optional<Finding> launch_bound(const Profile& profile) {
  // A longer gap is other work on the host, and not the cost of a launch.
  constexpr double longest_gap = 100e-6;
  std::map<int, Coverage> busy;
  std::map<std::uint32_t, double> waits;
  double launches = 0, waiting = 0, working = 0, all_work = 0;
  for (const Operation& operation : profile.all<Operation>()) {
    const double gap = to_seconds(operation.start - busy[operation.device].end());
    const double seconds = to_seconds(operation.duration);
    all_work += busy[operation.device].add(operation.start, operation.end());
    const bool was_awaited =
        gap > seconds / 2 && gap < longest_gap && seconds < least_kernel_seconds;
    if (operation.type != Operation::Type::kernel || operation.is_in_graph || !was_awaited ||
        is_timed_alone(profile, operation))
      continue;
    ++launches;
    waiting += gap;
    working += seconds;
    waits[operation.launch] += gap;
  }
  if (launches < 200 || waiting < all_work / 2) return std::nullopt;
  return Finding{
      .id = Id::launch_bound,
      .kernel = profile.name_of(greatest(waits)),
      .evidence = fmt::format(
          "{:.0f} launches of this and any other short kernels ran for {} each, "
          "and the GPU waited {} for each.",
          launches, format_seconds(working / launches), format_seconds(waiting / launches)),
      .cause =
          "A launch costs microseconds whatever its size, and somewhat more under tracing. With "
          "kernels this short, the launches set the pace.",
      .advice =
          "Do more in each launch: batch the items, or fuse the kernels. Or capture them in a "
          "CUDA graph, and do not synchronise between them.",
      .figures = {{"launches", launches},
                  {"waiting_seconds", waiting},
                  {"kernel_seconds", working}},
      .seconds = waiting};
}

struct Transfers {
  double bytes = 0;
  double exposed_seconds = 0;  ///< with no kernel running
  double kernel_seconds = 0;
  double pageable_copies = 0;
  double pageable_bytes = 0;
  double pageable_seconds = 0;

  explicit Transfers(const Profile& profile) {
    // Smaller copies are all latency, which pinning does not cure.
    constexpr std::int64_t least_pageable_bytes = 256 << 10;
    Coverage kernels;
    Coverage either;
    for (const Operation& operation : profile.all<Operation>()) {
      if (operation.type == Operation::Type::device_copy || operation.type == Operation::Type::fill)
        continue;
      either.add(operation.start, operation.end());
      if (operation.type == Operation::Type::kernel) kernels.add(operation.start, operation.end());
      bytes += operation.bytes;
      if (!operation.is_pageable || operation.bytes < least_pageable_bytes) continue;
      ++pageable_copies;
      pageable_bytes += operation.bytes;
      pageable_seconds += to_seconds(operation.duration);
    }
    kernel_seconds = kernels.seconds();
    exposed_seconds = either.seconds() - kernel_seconds;
  }
};

std::optional<Finding> pageable_copy(const Transfers& x) {
  if (x.pageable_seconds < std::max(least_copy_seconds, x.kernel_seconds / 3)) return std::nullopt;
  return Finding{
      .id = Id::pageable_copy,
      .evidence =
          fmt::format("Copying {} to or from pageable memory took {}, at {}. The kernels took {}.",
                      format_bytes(x.pageable_bytes), format_seconds(x.pageable_seconds),
                      format_bandwidth(x.pageable_bytes / x.pageable_seconds),
                      format_seconds(x.kernel_seconds)),
      .cause =
          "The GPU cannot reach ordinary host memory, so the CPU first copies the data through a "
          "pinned buffer. That is slower than the bus, and holds up the host even in "
          "cudaMemcpyAsync.",
      .advice =
          "Allocate the buffers with cudaMallocHost, or pin_memory in PyTorch, and reuse them: "
          "pinning costs about as much as one copy.",
      .figures = {{"bytes", x.pageable_bytes},
                  {"copies", x.pageable_copies},
                  {"copy_seconds", x.pageable_seconds}},
      .seconds = x.pageable_seconds};
}

std::optional<Finding> transfer_bound(const Transfers& x) {
  // Only if it would still be so after pinning, which can make a copy four times as fast.
  const double once_pinned = x.exposed_seconds - 0.75 * x.pageable_seconds;
  if (x.kernel_seconds == 0 || x.exposed_seconds < least_copy_seconds ||
      once_pinned < 2 * x.kernel_seconds)
    return std::nullopt;
  return Finding{
      .id = Id::transfer_bound,
      .evidence = fmt::format(
          "The GPU spent {} on nothing but copying {} to and from the host, and {} on kernels.",
          format_seconds(x.exposed_seconds), format_bytes(x.bytes),
          format_seconds(x.kernel_seconds)),
      .cause =
          "The bus is tens of times slower than the GPU's memory, and the kernels do too little "
          "with each byte to pay for its journey. Faster kernels would change little.",
      .advice =
          "Keep the data on the GPU between steps, and bring back only results. Or send a smaller "
          "type, or leave this work to the CPU.",
      .figures = {{"bytes", x.bytes},
                  {"copy_seconds", x.exposed_seconds},
                  {"kernel_seconds", x.kernel_seconds}},
      .seconds = x.exposed_seconds};
}

Findings managed_faults(const Profile& profile) {
  std::vector<trace::PageFaults> groups(profile.all<trace::PageFaults>().begin(),
                                        profile.all<trace::PageFaults>().end());
  std::ranges::sort(groups, {}, &trace::PageFaults::start);
  struct Suffering {
    double faults = 0;
    double seconds = 0;
  };
  std::map<std::uint32_t, Suffering> by_launch;
  Coverage faulting;
  auto group = groups.begin();
  for (const Operation& operation : profile.all<Operation>()) {
    if (operation.type != Operation::Type::kernel) continue;
    for (; group != groups.end() && group->start < operation.end(); ++group) {
      by_launch[operation.launch].faults += group->faults;
      by_launch[operation.launch].seconds +=
          faulting.add(group->start, group->start + group->duration);
    }
  }
  Findings all;
  for (const auto& [launch, suffered] : by_launch) {
    const auto kernel = profile.kernels().find(launch);
    if (kernel == profile.kernels().end() ||
        suffered.seconds < std::max(500e-6, kernel->second.seconds / 5))
      continue;
    all.push_back(
        {.id = Id::managed_faults,
         .kernel = kernel->second.name(),
         .evidence =
             fmt::format("It met {:.0f} page faults, which took {} of its {}.", suffered.faults,
                         format_seconds(suffered.seconds), format_seconds(kernel->second.seconds)),
         .cause =
             "Managed memory moves to the GPU when a kernel first touches it, a few pages at a "
             "time, and the kernel waits for each.",
         .advice =
             "Call cudaMemPrefetchAsync before the kernel, and keep the host off the data between "
             "launches. Or use cudaMalloc and copy.",
         .figures = {{"faults", suffered.faults}},
         .seconds = suffered.seconds});
  }
  return all;
}

struct Compilation {
  double seconds = 0;
  bool was_cached = true;
};

/// By the time of each module, which the driver compiles just before it loads it.
std::map<trace::Nanoseconds, Compilation> compilations(const Profile& profile) {
  using Cause = trace::Stall::Cause;
  std::map<trace::Nanoseconds, Compilation> all;
  for (const auto& module : profile.all<trace::Module>()) all[module.time] = {};
  for (const auto& stall : profile.all<trace::Stall>()) {
    const auto module = all.lower_bound(stall.start);
    if (module == all.end() ||
        (stall.cause != Cause::compiling && stall.cause != Cause::cached_compilation))
      continue;
    module->second.seconds += to_seconds(stall.duration);
    module->second.was_cached &= stall.cause == Cause::cached_compilation;
  }
  std::erase_if(all, [](const auto& entry) { return entry.second.seconds == 0; });
  return all;
}

/// Once for each module. Those who launch through the driver, as Numba does, compile on purpose.
Findings ptx_jit(const Profile& profile) {
  auto unreported = compilations(profile);
  Findings all;
  for (const auto& [launch, kernel] : profile.kernels()) {
    const auto found = unreported.find(kernel.code_loaded);
    if (!kernel.code || !kernel.uses_runtime || found == unreported.end()) continue;
    const auto [seconds, was_cached] = unreported.extract(found).mapped();
    Finding& finding = all.emplace_back(findings::ptx_jit({kernel.symbol, {}}, kernel.device.sm));
    finding.evidence = fmt::format(
        "It has no machine code for {}. The driver took {} to {}.",
        std::exchange(finding.architecture, ""), format_seconds(seconds),
        was_cached ? "fetch what it had compiled in an earlier run" : "compile its module's PTX");
    finding.seconds = seconds;
  }
  return all;
}

Findings library_cliffs(const Profile& profile) {
  const auto costs = trace::call_costs(profile.process());
  Findings all;
  for (const trace::Trial& trial : profile.all<trace::Trial>()) {
    const auto found = costs.find(trial.kind);
    if (found == costs.end()) continue;
    const trace::CallCost& cost = found->second;
    const auto calls = static_cast<double>(cost.calls);
    const double each = cost.seconds / calls;
    if (each < 2 * trial.floor_seconds || each < 1.5 * trial.seconds) continue;
    all.push_back(
        {.id = Id::library_cliff,
         .kernel = profile.name_of(cost.launch),
         .evidence = fmt::format(
             "{} took {} a call, where the floor is {}: an efficiency of {:.2f}. Our kernel "
             "took {} on that shape, so it should be {} times as fast.",
             binary::printable(trial.call), format_seconds(each),
             format_seconds(trial.floor_seconds), trial.floor_seconds / each,
             format_seconds(trial.seconds), report::format_number(each / trial.seconds)),
         .cause = "cuBLAS's kernels are tuned for larger or squarer matrices, and none suits this "
                  "shape.",
         .advice =
             "Run the program under `cliffless run`, which serves these calls with our kernels. "
             "Or call the library.",
         .figures = {{"speedup", each / trial.seconds},
                     {"calls", calls},
                     {"call_seconds", each},
                     {"floor_seconds", trial.floor_seconds},
                     {"cliffless_seconds", trial.seconds}},
         .seconds = (each - trial.seconds) * calls});
  }
  return all;
}

}  // namespace

Findings check_host(const Profile& profile) {
  Findings all;
  const Transfers transfers(profile);
  add_any(all, launch_bound(profile));
  add_any(all, pageable_copy(transfers));
  add_any(all, transfer_bound(transfers));
  for (const Findings& more : {ptx_jit(profile), managed_faults(profile), library_cliffs(profile)})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

}  // namespace cliffless::explain
