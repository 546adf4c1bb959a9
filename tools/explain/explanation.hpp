// All that `cliffless explain` says about a run, as a pure function of its trace.
#pragma once

#include <string>
#include <vector>

#include "explain/profile.hpp"
#include "explain/timeline.hpp"
#include "findings/finding.hpp"

namespace cliffless::explain {

/// Seconds in which at least one such thing was going on, in any process.
struct Breakdown {
  double kernels = 0;
  double uploads = 0;
  double downloads = 0;
  double device_copies = 0;  ///< and fills
  double busy = 0;           ///< any of those
  double before_first = 0;   ///< of those
  double loading = 0;        ///< and compiling; summed over the processes, as is the next
  double replays = 0;
  double main_part = 0;  ///< from the first work that a process times or repeats to the last
  double main_part_busy = 0;
  double uploaded_bytes = 0;
  double downloaded_bytes = 0;
};

struct Explanation {
  std::size_t processes = 0;           ///< that started CUDA
  std::vector<trace::Device> devices;  ///< one of each kind that ran a kernel
  Breakdown time;
  std::vector<KernelProfile> kernels;  ///< the longest first
  std::vector<findings::Finding> findings;
  std::vector<std::string> notes;  ///< printable sentences on what is missing
  bool has_unfinished_work = false;
  bool is_partial = false;  ///< it covers only what the program marked
  Timeline timeline;

  /// The least that a kernel or a flaw must cost to be worth a mention.
  [[nodiscard]] double least_seconds(bool is_set_up) const;

  /// Whether the checks had the whole of the work before them.
  [[nodiscard]] bool saw_it_all() const { return time.busy > 0 && !has_unfinished_work; }
};

Explanation explain(trace::Trace trace);

}  // namespace cliffless::explain
