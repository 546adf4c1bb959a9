// What a kernel's code and launch show, without counters. Where there are some, they may acquit it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "explain/rules.hpp"
#include "findings/static_rules.hpp"
#include "report/units.hpp"
#include "trace/metrics.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using findings::Id;
using findings::warp_size;
using report::format_percent;
using report::format_seconds;
namespace metric = trace::metric;

/// No change to its launch does much for a kernel that keeps the memory this busy.
constexpr double saturated = 0.6;

/// A file does not say how often a spill runs. One of a few words seldom matters.
std::optional<Finding> local_memory(Finding finding, const KernelProfile& kernel,
                                    const binary::Kernel& code) {
  constexpr std::int64_t least_bytes = 64;
  const std::int64_t bytes =
      finding.id == Id::register_spill ? code.local.spill_load_bytes : code.local.array_bytes;
  if (const Counters* counters = typical_counters(kernel)) {
    const Counters& count = *counters;
    const double share =
        (count[metric::local_loads] + count[metric::local_stores]) / count[metric::instructions];
    if (!std::isfinite(share) || share < 0.02) return std::nullopt;
    finding.evidence += fmt::format(" {} of the instructions that it ran used local memory.",
                                    format_percent(share));
  } else if (bytes < least_bytes) {
    return std::nullopt;
  }
  return finding;
}

Findings check_code(const KernelProfile& kernel, const binary::Kernel& code) {
  Findings all;
  for (Finding& finding : findings::check_kernel(code)) {
    finding.architecture.clear();
    finding.seconds = kernel.seconds;
    if (finding.id == Id::debug_build) return {finding};
    finding.lines = kernel.lines_with(finding.id == Id::register_spill ? binary::use::spill
                                                                       : binary::use::local_array);
    if (kernel.seconds_each() >= least_kernel_seconds)
      add_any(all, local_memory(finding, kernel, code));
  }
  return all;
}

std::optional<Finding> too_few_blocks(const KernelProfile& kernel) {
  const double multiprocessors = kernel.device.multiprocessors;
  const double used = kernel.blocks() / multiprocessors;
  // Kernels in other streams may fill the rest of the GPU.
  if (!(used <= 0.5) || kernel.seconds_each() < 5 * least_kernel_seconds ||
      kernel.seconds_alone < kernel.seconds / 2)
    return std::nullopt;
  return Finding{
      .id = Id::too_few_blocks,
      .evidence = fmt::format("It runs for {} with {} of {}, on a GPU with {:.0f} multiprocessors.",
                              format_seconds(kernel.seconds_each()),
                              report::counted(static_cast<std::size_t>(kernel.blocks()), "block"),
                              report::counted(kernel.needs.threads, "thread"), multiprocessors),
      .cause = "A block stays on one multiprocessor, so the others have nothing to do.",
      .advice =
          "Launch several blocks for each multiprocessor: give a thread less to do, share an item "
          "among several threads, or put more items in a launch.",
      .figures = {{"blocks", kernel.blocks()}, {"multiprocessors", multiprocessors}},
      .seconds = kernel.seconds_alone * (1 - used)};
}

std::optional<Finding> tail_wave(const KernelProfile& kernel) {
  const auto occupancy = kernel.occupancy();
  if (!occupancy || occupancy->blocks * kernel.device.multiprocessors == 0) return std::nullopt;
  const double at_once = occupancy->blocks * kernel.device.multiprocessors;
  const double waves = kernel.blocks() / at_once, last = std::fmod(kernel.blocks(), at_once);
  if (waves <= 1 || waves >= 4 || last == 0 || kernel.seconds_each() < 5 * least_kernel_seconds ||
      kernel.seconds_alone < kernel.seconds / 2)
    return std::nullopt;
  // The last blocks run faster for being alone, and only counters tell by how much.
  double lost = 1 - waves / std::ceil(waves);
  if (const Counters* counters = typical_counters(kernel)) {
    lost = 1 - (*counters)[metric::active_cycles] / (*counters)[metric::elapsed_cycles];
    if (!(lost >= 0.15) || last > at_once / 2) return std::nullopt;
  } else if (waves > 2 || occupancy->blocks > 4 || last > kernel.device.multiprocessors / 2.0) {
    return std::nullopt;
  }
  return Finding{
      .id = Id::tail_wave,
      .evidence = fmt::format("It has {:.0f} blocks, and {:.0f} fit on the GPU at once. That "
                              "leaves {:.0f} for a last wave.",
                              kernel.blocks(), at_once, last),
      .cause =
          "Blocks that do not fit wait for others to end, and then run while most of the GPU is "
          "idle.",
      .advice =
          "Size the grid as a multiple of what cudaOccupancyMaxActiveBlocksPerMultiprocessor gives "
          "for all the multiprocessors. Or use many more blocks with less to do.",
      .figures = {{"blocks", kernel.blocks()}, {"blocks_at_once", at_once}},
      .seconds = kernel.seconds * lost};
}

/// In code that loads and stores no doubles.
std::optional<Finding> f64_arithmetic(const KernelProfile& kernel) {
  const auto multiprocessor = findings::multiprocessor_of(kernel.device.sm);
  if (!kernel.code || !multiprocessor) return std::nullopt;
  const binary::InstructionMix& mix = kernel.code->mix;
  if (mix.widenings == 0 || mix.narrowings == 0 || mix.f64_operations == 0 || mix.moves_8_bytes)
    return std::nullopt;
  const int slowness = multiprocessor->f64_slowness(),
            slowness_of_conversions = std::max(8, slowness);
  const auto conversions = static_cast<double>(mix.widenings + mix.narrowings);
  std::string evidence =
      fmt::format("It stores no doubles, but has {} and {:.0f} conversions between f32 and f64.",
                  report::counted(mix.f64_operations, "f64 operation"), conversions);
  double share = 0;
  if (const Counters* counters = typical_counters(kernel)) {
    const Counters& count = *counters;
    const double load =
        std::max(count.fraction(metric::f64_load), count.fraction(metric::special_load));
    const double operations =
        count[metric::f64_adds] + count[metric::f64_products] + count[metric::f64_fmas];
    if (!(operations * slowness_of_conversions >= 0.25 * count[metric::thread_instructions]) ||
        count.fraction(metric::dram_load) > 0.8)
      return std::nullopt;
    evidence += fmt::format(" Their pipes are up to {} busy.", format_percent(load));
    share = 1 - count.fraction(metric::dram_load);
  } else {
    // They must be dense in the code, and one pass over all the program's memory must not explain
    // its time.
    const double slots = mix.f64_operations * slowness + conversions * slowness_of_conversions;
    const double from_memory = kernel.footprint / kernel.device.bandwidth;
    if (mix.f64_operations + conversions < 0.08 * mix.instructions ||
        slots < 0.5 * mix.instructions || !(kernel.seconds_each() > 2.5 * from_memory))
      return std::nullopt;
    share = slots / (slots + mix.instructions);
  }
  return Finding{
      .id = Id::f64_arithmetic,
      .evidence = evidence + fmt::format(" On this GPU the first take {} times as long as an f32 "
                                         "operation, and the second {} times.",
                                         slowness, slowness_of_conversions),
      .cause =
          "A literal such as 0.5, M_PI or a variable of type double makes the whole expression a "
          "double.",
      .advice =
          "Write 0.5f, and use float variables and functions, unless the sum needs the precision.",
      .figures = {{"f64_operations", mix.f64_operations},
                  {"conversions", conversions},
                  {"f64_slowness", slowness}},
      .seconds = kernel.seconds * share,
      .lines = kernel.lines_with(binary::use::f64)};
}

std::optional<Finding> partial_warps(const KernelProfile& kernel) {
  const double filled = filled_lanes(kernel);
  // A lone thread is a serial step, and too-few-blocks is the finding for that.
  if (filled > 0.75 || kernel.blocks() * kernel.needs.threads == 1) return std::nullopt;
  return Finding{.id = Id::partial_warps,
                 .evidence = fmt::format("Its blocks of {} fill only {} of their warps' lanes.",
                                         report::counted(kernel.needs.threads, "thread"),
                                         format_percent(filled)),
                 .cause =
                     "A GPU runs threads in warps of 32, and a warp takes as long with empty lanes "
                     "as without.",
                 .advice =
                     "Make the block a multiple of 32 threads, such as 128 or 256. If an item "
                     "needs fewer, put several in a block.",
                 .figures = {{"threads", kernel.needs.threads}, {"filled_lanes", filled}},
                 .seconds = kernel.seconds * (1 - filled)};
}

/// Many of the fastest kernels have few warps, each with much to do at once. This asks whether the
/// code shows no way of that.
bool has_nothing_to_hide_latency(const KernelProfile& kernel, const findings::Occupancy& occupancy,
                                 const findings::Multiprocessor& multiprocessor) {
  // By Little's law, about what a multiprocessor must have under way to get half its bandwidth.
  constexpr double enough_bytes_in_flight = 12 << 10;
  if (!kernel.code || kernel.code->mix.instructions == 0 || kernel.code->mix.is_pipelined)
    return false;
  const binary::InstructionMix& mix = kernel.code->mix;
  const double threads = occupancy.warps * warp_size;
  const bool is_arithmetic =
      2 * mix.fmas > mix.instructions && occupancy.warps >= multiprocessor.schedulers();
  return !is_arithmetic && threads * mix.load_bytes < enough_bytes_in_flight &&
         threads * kernel.needs.registers < multiprocessor.registers / 4.0;
}

std::string step_text(const findings::Block& now, const findings::Fit& next) {
  std::string change;
  const auto add = [&change](const std::string& text) {
    change += (change.empty() ? "" : " and ") + text;
  };
  if (next.block.threads != now.threads)
    add(fmt::format("blocks of {} threads", next.block.threads));
  if (next.block.registers != now.registers)
    add(fmt::format("at most {} registers a thread", next.block.registers));
  if (next.block.shared_bytes != now.shared_bytes)
    add(fmt::format("at most {} bytes of shared memory a block", next.block.shared_bytes));
  return fmt::format("The next step up is {}, with {}.", format_percent(next.occupancy.fraction),
                     change);
}

std::optional<Finding> low_occupancy(const KernelProfile& kernel) {
  const auto multiprocessor = findings::multiprocessor_of(kernel.device.sm);
  if (!multiprocessor) return std::nullopt;
  const findings::Occupancy occupancy = findings::occupancy(*multiprocessor, kernel.needs);
  const auto next = findings::next_step(*multiprocessor, kernel.needs);
  // With no blocks waiting, room for more would change nothing.
  if (!next || occupancy.blocks == 0 || occupancy.fraction > 0.25 ||
      kernel.blocks() <= occupancy.blocks * kernel.device.multiprocessors)
    return std::nullopt;
  const Counters* counters = typical_counters(kernel);
  const double load = counters != nullptr ? counters->greatest_load() : occupancy.fraction;
  if (counters != nullptr ? load > 0.3
                          : !has_nothing_to_hide_latency(kernel, occupancy, *multiprocessor))
    return std::nullopt;

  std::string evidence = fmt::format(
      "A multiprocessor holds {} of its {} warps ({}), limited by {}: a block has {} threads, {} "
      "registers each, and {} bytes of shared memory.",
      occupancy.warps, multiprocessor->warps, format_percent(occupancy.fraction),
      findings::name_of(occupancy.limiter), kernel.needs.threads, kernel.needs.registers,
      kernel.needs.shared_bytes);
  if (counters != nullptr)
    evidence += fmt::format(" No part of the GPU is more than {} busy.", format_percent(load));
  return Finding{.id = Id::low_occupancy,
                 .evidence = evidence,
                 .cause =
                     "While a warp waits for memory or for a result, others must have work. Here "
                     "there are too few, and each has too little under way.",
                 .advice = step_text(kernel.needs, *next) +
                           " Or give each thread several independent loads and sums.",
                 .figures = {{"warps", occupancy.warps},
                             {"occupancy", occupancy.fraction},
                             {"next_occupancy", next->occupancy.fraction}},
                 .seconds = kernel.seconds * (1 - load)};
}

}  // namespace

const Counters* typical_counters(const KernelProfile& kernel) {
  if (!kernel.counters) return nullptr;
  const double ratio = kernel.counters->seconds() / kernel.seconds_each();
  return ratio > 0.25 && ratio < 4 ? &*kernel.counters : nullptr;
}

double filled_lanes(const KernelProfile& kernel) {
  const double threads = std::max(1, kernel.needs.threads);
  return threads / (std::ceil(threads / warp_size) * warp_size);
}

Findings check_kernel(const KernelProfile& kernel) {
  Findings all = kernel.code ? check_code(kernel, *kernel.code) : Findings();
  const Counters* counters = typical_counters(kernel);
  const bool is_at_memorys_limit =
      counters != nullptr && counters->fraction(metric::dram_load) > saturated;
  if (kernel.seconds_each() >= least_kernel_seconds && !is_at_memorys_limit) {
    add_any(all, too_few_blocks(kernel));
    add_any(all, partial_warps(kernel));
    add_any(all, low_occupancy(kernel));
  }
  if (kernel.seconds_each() >= least_kernel_seconds) {
    add_any(all, tail_wave(kernel));
    add_any(all, f64_arithmetic(kernel));
  }
  for (Finding& finding : all) finding.kernel = kernel.name();
  return all;
}

}  // namespace cliffless::explain
