// Each rule is a pure function of what was recorded. Where the evidence leaves doubt, it keeps
// quiet.
#pragma once

#include <vector>

#include "explain/profile.hpp"
#include "findings/finding.hpp"

namespace cliffless::explain {

using Findings = std::vector<findings::Finding>;

/// launch-failed.
Findings check_launches(const Profile& profile);

/// cold-start, too-short-to-time and single-sample.
Findings check_timings(const Profile& profile);

/// launch-bound, ptx-jit, pageable-copy, transfer-bound, managed-faults and library-cliff.
Findings check_host(const Profile& profile);

/// debug-build, register-spill, local-array, too-few-blocks, partial-warps and low-occupancy.
Findings check_kernel(const KernelProfile& kernel);

/// uncoalesced, bank-conflict, divergence and memory-imbalance.
Findings check_counters(const KernelProfile& kernel);

/// A kernel that takes less than this is mostly its launch, whatever it does.
inline constexpr double least_kernel_seconds = 10e-6;

/// Its counters, unless they come from a launch that was unlike the others.
const Counters* typical_counters(const KernelProfile& kernel);

/// The share of the lanes in a block's warps that have a thread.
double filled_lanes(const KernelProfile& kernel);

inline void add_any(Findings& all, std::optional<findings::Finding> finding) {
  if (finding) all.push_back(std::move(*finding));
}

}  // namespace cliffless::explain
