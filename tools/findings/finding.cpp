#include "findings/finding.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace cliffless::findings {
namespace {

constexpr auto kinds = std::to_array<Kind>({
    {Id::launch_failed, "launch-failed", Source::trace},
    {Id::cold_start, "cold-start", Source::trace},
    {Id::too_short_to_time, "too-short-to-time", Source::trace},
    {Id::single_sample, "single-sample", Source::trace},
    {Id::debug_build, "debug-build", Source::file},
    {Id::register_spill, "register-spill", Source::file},
    {Id::local_array, "local-array", Source::file},
    {Id::ptx_jit, "ptx-jit", Source::file},
    {Id::launch_bound, "launch-bound", Source::trace},
    {Id::too_few_blocks, "too-few-blocks", Source::trace},
    {Id::partial_warps, "partial-warps", Source::trace},
    // Many of the fastest kernels have a low occupancy, so only a timing can make it a fault.
    {Id::low_occupancy, "low-occupancy", Source::trace},
    {Id::pageable_copy, "pageable-copy", Source::trace},
    {Id::transfer_bound, "transfer-bound", Source::trace},
    {Id::managed_faults, "managed-faults", Source::trace},
    {Id::library_cliff, "library-cliff", Source::trace},
    {Id::uncoalesced, "uncoalesced", Source::counters},
    {Id::bank_conflict, "bank-conflict", Source::counters},
    {Id::divergence, "divergence", Source::counters},
    {Id::memory_imbalance, "memory-imbalance", Source::counters},
});

static_assert(std::ranges::is_sorted(kinds, {}, &Kind::id) &&
                  static_cast<std::size_t>(kinds.back().id) + 1 == kinds.size(),
              "an id is its index");

}  // namespace

std::span<const Kind> all_kinds() { return kinds; }

std::string_view name_of(Id id) { return kinds.at(static_cast<std::size_t>(id)).name; }

void rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    const double figure = finding.figures.empty() ? 0 : finding.figures.front().second;
    return std::tuple(-finding.seconds.value_or(-1), finding.id, -figure);
  });
}

}  // namespace cliffless::findings
