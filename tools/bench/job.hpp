// A case of any operation, and the rig on which it is checked and timed.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "bench/peer.hpp"
#include "bench/workbench.hpp"
#include "cliffless/measure.hpp"
#include "report/result.hpp"

namespace cliffless::bench {

struct Rig {
  Context context;
  const report::Machine& machine;
  Workbench& workbench;
  Peer& peer;
  double sample_seconds;

  /// `options` lacks its check and its seconds. `check` is empty if the work has no result.
  [[nodiscard]] report::Attempt attempt(std::string name,
                                        const std::function<void(std::int64_t)>& work,
                                        const std::function<Verdict()>& check,
                                        MeasureOptions options) const;
};

struct Job {
  std::string label;
  double bytes;           ///< at least what one copy of the data takes
  double host_bytes = 0;  ///< that each thread of a peer on the CPU takes besides
  std::int64_t batch = 1;
  bool hot = false;
  std::function<report::Result(const Rig&, std::int64_t copies)> run = {};
};

/// Enough to pass the cache. Where that would take too many, measure() evicts it as well.
std::int64_t copies_for(const Job& job, const DeviceInfo& device);

/// The memory that the most demanding job needs. Throws, naming a job, if the device lacks it.
std::size_t memory_for(std::span<const Job> jobs, const DeviceInfo& device);

}  // namespace cliffless::bench
