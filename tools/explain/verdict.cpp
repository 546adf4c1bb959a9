#include "explain/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "explain/rules.hpp"
#include "report/units.hpp"
#include "trace/metrics.hpp"

namespace cliffless::explain {
namespace {

using report::format_percent;
using report::format_seconds;
namespace metric = trace::metric;

/// A part that is less busy than this is not what the kernel waits for.
constexpr double busy = 0.5;

struct Part {
  std::string_view id, name;
  double load;
};

bool uses_mostly_shared_memory(const Counters& count) {
  return count[metric::shared_load] > count[metric::l1_load] / 2;
}

Part busiest_part(const Counters& count) {
  const auto load = [&count](const char* name) { return std::min(1.0, count.fraction(name)); };
  const double l1 = std::max(load(metric::l1_load), load(metric::access_load));
  const Part whole_l2{"l2", "the L2 cache", load(metric::l2_load)};
  const Part slice{"l2", "one slice of the L2 cache", count.busiest_slice_load()};
  Part part = std::ranges::max(
      {Part{"device-memory", "device memory", load(metric::dram_load)},
       slice.load > 2 * whole_l2.load ? slice : whole_l2,
       {"atomics", "the L2 cache's units for atomics", load(metric::atomic_load)},
       uses_mostly_shared_memory(count) ? Part{"shared-memory", "shared memory", l1}
                                        : Part{"l1", "the L1 cache", l1},
       {"f32", "the f32 pipe", load(metric::f32_load)},
       {"f64", "the f64 pipe", load(metric::f64_load)},
       {"integer", "the pipe for integers and comparisons", load(metric::integer_load)},
       {"special", "the pipe for conversions and special functions", load(metric::special_load)},
       {"constant", "the unit for indexed constants and branches",
        std::max(load(metric::constant_load), load(metric::address_load))},
       {"tensor", "the tensor cores", load(metric::tensor_load)}},
      {}, &Part::load);
  // Every instruction is issued, so that counts only where no one pipe explains it.
  for (const Part& wider :
       {Part{"issue", "the rate at which instructions are issued", load(metric::issue_load)},
        Part{"multiprocessor", "a lesser unit of the multiprocessors", load(metric::sm_load)}}) {
    if (part.load < 0.8 * wider.load) part = wider;
  }
  return part;
}

std::string on_latency(const KernelProfile& kernel, const Counters& count) {
  const double working = count[metric::active_cycles] / count[metric::elapsed_cycles];
  if (working < 0.6 && kernel.seconds_each() >= least_kernel_seconds)
    return fmt::format("The multiprocessors have work for only {} of the time.",
                       format_percent(working));
  using Wait = std::pair<double, const char*>;
  const auto [cycles, what] =
      std::max({Wait{count[metric::memory_waits], "loads from global or local memory"},
                {count[metric::shared_waits], "shared memory or special functions"},
                {count[metric::barrier_waits], "each other at barriers"},
                {count[metric::result_waits], "their own earlier results"}});
  return fmt::format("Its warps wait longest for {}, at an occupancy of {}.", what,
                     format_percent(count.fraction(metric::occupancy)));
}

/// Why it may gain less from shared memory than its author expects.
std::string on_reuse(const Counters& count) {
  const double accesses = count[metric::shared_requests] + count[metric::load_requests];
  const double fmas = (count[metric::f32_fmas] + count[metric::f64_fmas]) / findings::warp_size;
  const double memory = count.fraction(metric::dram_load);
  if (accesses == 0 || fmas < accesses / 4 || memory > 0.3) return "";
  return fmt::format(
      " It makes {:.1f} such accesses for each multiply-add, and device memory is only {} busy: "
      "{}. To go faster, a thread must reuse values in registers, by making several results.",
      accesses / fmas, format_percent(memory),
      uses_mostly_shared_memory(count)
          ? "shared memory and L1 are one unit, so tiles spare it little"
          : "the caches already do what tiles in shared memory would");
}

}  // namespace

std::optional<Verdict> verdict_on(const KernelProfile& kernel) {
  const Counters* counters = typical_counters(kernel);
  const Part part = counters != nullptr ? busiest_part(*counters) : Part{"", "", 0};
  if (counters != nullptr && counters->has_contended_atomics()) {
    return Verdict{"atomics", counters->fraction(metric::atomic_load),
                   "It is bound by atomics that take turns at a few addresses."};
  }
  if (part.load >= busy) {
    const bool is_l1 = part.id == "l1" || part.id == "shared-memory";
    return Verdict{part.id, part.load,
                   fmt::format("It is bound by {}, at {} of that limit.{}", part.name,
                               format_percent(part.load), is_l1 ? on_reuse(*counters) : "")};
  }
  if (kernel.seconds_each() < least_counted_seconds) {
    return Verdict{"launch", part.load,
                   fmt::format("It is bound by its launch: it runs for {}, and an empty kernel "
                               "takes one or two microseconds.",
                               format_seconds(kernel.seconds_each()))};
  }
  if (counters == nullptr || !((*counters)[metric::elapsed_cycles] > 0)) return std::nullopt;
  return Verdict{
      "latency", part.load,
      fmt::format("It is bound by latency: the busiest part is {}, at {} of its limit. {}",
                  part.name, format_percent(part.load), on_latency(kernel, *counters))};
}

}  // namespace cliffless::explain
