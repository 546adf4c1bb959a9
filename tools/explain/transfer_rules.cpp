// How data moves between the host and the GPU.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "explain/coverage.hpp"
#include "explain/rules.hpp"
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

/// The bus could move several times this in the time that any copy takes.
constexpr std::int64_t most_tiny_bytes = 16 << 10;

struct Transfers {
  double bytes = 0;
  double exposed_seconds = 0;  ///< with no kernel running
  double kernel_seconds;
  std::vector<trace::Correlation> copies;
  std::vector<trace::Correlation> pageable_copies;
  double pageable_bytes = 0;
  double pageable_seconds = 0;

  explicit Transfers(const Profile& profile) : kernel_seconds(profile.main_kernel_seconds()) {
    // Smaller copies are all latency, which pinning does not cure.
    constexpr std::int64_t least_pageable_bytes = 256 << 10;
    Coverage either;
    for (const Operation& operation : profile.all<Operation>()) {
      if (operation.type == Operation::Type::device_copy ||
          operation.type == Operation::Type::fill ||
          !profile.is_in_main_part(operation.correlation))
        continue;
      if (operation.type != Operation::Type::kernel && operation.bytes <= most_tiny_bytes) continue;
      either.add(operation.start, operation.end());
      bytes += operation.bytes;
      if (operation.bytes > 0) copies.push_back(operation.correlation);
      if (!operation.is_pageable || operation.bytes < least_pageable_bytes) continue;
      pageable_copies.push_back(operation.correlation);
      pageable_bytes += operation.bytes;
      pageable_seconds += to_seconds(operation.duration);
    }
    exposed_seconds = either.seconds() - kernel_seconds;
  }
};

std::optional<Finding> pageable_copy(const Profile& profile, const Transfers& x) {
  if (x.pageable_seconds < std::max(least_copy_seconds, x.kernel_seconds / 3)) return std::nullopt;
  return Finding{.id = Id::pageable_copy,
                 .evidence = fmt::format(
                     "Copying {} to or from pageable memory took {}, at {}. The kernels took {}.",
                     format_bytes(x.pageable_bytes), format_seconds(x.pageable_seconds),
                     format_bandwidth(x.pageable_bytes / x.pageable_seconds),
                     format_seconds(x.kernel_seconds)),
                 .cause =
                     "The GPU cannot reach ordinary host memory, so the CPU first copies the data "
                     "through a pinned buffer. That is slower than the bus, and holds up the host "
                     "even in cudaMemcpyAsync.",
                 .advice =
                     "Allocate the buffers with cudaMallocHost, or pin_memory in PyTorch, and "
                     "reuse them: pinning costs about as much as one copy.",
                 .figures = {{"bytes", x.pageable_bytes},
                             {"copies", x.pageable_copies.size()},
                             {"copy_seconds", x.pageable_seconds}},
                 .seconds = x.pageable_seconds,
                 .lines = profile.site_among(x.pageable_copies)};
}

std::optional<Finding> transfer_bound(const Profile& profile, const Transfers& x) {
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
      .seconds = x.exposed_seconds,
      .lines = profile.site_among(x.copies)};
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
  std::map<trace::Correlation, trace::Nanoseconds> replays;  // their starts
  for (const auto& replay : profile.all<trace::Replay>())
    replays[replay.correlation] = replay.start;
  Coverage faulting;
  auto group = groups.begin();
  for (const Operation& operation : profile.all<Operation>()) {
    if (operation.type != Operation::Type::kernel) continue;
    const trace::Nanoseconds start =
        replays.contains(operation.correlation) ? replays[operation.correlation] : operation.start;
    for (; group != groups.end() && group->start < operation.end(); ++group) {
      const trace::Nanoseconds end = std::min(group->start + group->duration, operation.end());
      if (end <= start) continue;
      by_launch[operation.launch].faults += group->faults;
      by_launch[operation.launch].seconds += faulting.add(std::max(group->start, start), end);
    }
  }
  Findings all;
  for (const auto& [launch, suffered] : by_launch) {
    const auto kernel = profile.kernels().find(launch);
    if (kernel == profile.kernels().end() ||
        suffered.seconds < std::max(500e-6, kernel->second.seconds / 5))
      continue;
    all.push_back({.id = Id::managed_faults,
                   .kernel = kernel->second.name(),
                   .evidence = fmt::format("It met {:.0f} page faults, which took {}{}.",
                                           suffered.faults, format_seconds(suffered.seconds),
                                           suffered.seconds <= kernel->second.seconds
                                               ? " of its " + format_seconds(kernel->second.seconds)
                                               : ", some of that in a replay"),
                   .cause = "Managed memory moves to the GPU when a kernel first touches it, a few "
                            "pages at a time, and the kernel waits for each.",
                   .advice = "Call cudaMemPrefetchAsync before the kernel, and keep the host off "
                             "the data between launches. Or use cudaMalloc and copy.",
                   .figures = {{"faults", suffered.faults}},
                   .seconds = suffered.seconds});
  }
  return all;
}

std::optional<Finding> tiny_copies(const Profile& profile, double kernel_seconds) {
  // A longer wait is other work on the host.
  constexpr trace::Nanoseconds longest_wait = 20'000;
  std::vector<trace::Correlation> copies;
  double bytes = 0, seconds = 0;
  Coverage busy;
  bool follows_one = false;
  for (const Operation& x : profile.all<Operation>()) {
    const bool is_one = x.type != Operation::Type::kernel && x.type != Operation::Type::fill &&
                        x.bytes <= most_tiny_bytes && !x.is_in_graph &&
                        profile.is_in_main_part(x.correlation);
    if (is_one || follows_one)
      seconds += to_seconds(std::clamp<trace::Nanoseconds>(x.start - busy.end(), 0, longest_wait));
    const double own = busy.add(x.start, x.end());
    follows_one = is_one;
    if (!is_one) continue;
    copies.push_back(x.correlation);
    bytes += x.bytes;
    seconds += own;
  }
  if (copies.size() < 100 || seconds < kernel_seconds / 2) return std::nullopt;
  const auto count = static_cast<double>(copies.size());
  return Finding{
      .id = Id::tiny_copies,
      .evidence = fmt::format("{} copies of {:.0f} bytes on average took {} with the waits around "
                              "them, and the kernels took {}.",
                              copies.size(), bytes / count, format_seconds(seconds),
                              format_seconds(kernel_seconds)),
      .cause =
          "A copy costs microseconds whatever its size, and one to the host also waits for all the "
          "work before it.",
      .advice =
          "Gather the values in one array and copy that. Pass a single number as a kernel's "
          "argument. In PyTorch, keep .item(), .cpu() and tests of a tensor out of the loop.",
      .figures = {{"copies", count}, {"bytes", bytes}},
      .seconds = seconds,
      .lines = profile.site_among(copies)};
}

}  // namespace

Findings check_transfers(const Profile& profile) {
  Findings all = managed_faults(profile);
  // Beside kernels that never ran, any copy would look slow.
  if (!profile.all<trace::FailedLaunch>().empty()) return all;
  const Transfers transfers(profile);
  add_any(all, pageable_copy(profile, transfers));
  add_any(all, transfer_bound(profile, transfers));
  add_any(all, tiny_copies(profile, transfers.kernel_seconds));
  return all;
}

}  // namespace cliffless::explain
