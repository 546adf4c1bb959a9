// Something that makes a program slow or its timings wrong, and what to do about it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cliffless::findings {

enum class Id {
  launch_failed,
  cold_start,
  too_short_to_time,
  single_sample,
  debug_build,
  register_spill,
  local_array,
  ptx_jit,
  launch_bound,
  too_few_blocks,
  partial_warps,
  low_occupancy,
  pageable_copy,
  transfer_bound,
  managed_faults,
  library_cliff,
  uncoalesced,
  bank_conflict,
  divergence,
  memory_imbalance,
};

/// The least that it takes to make a finding.
enum class Source { file, trace, counters };

struct Kind {
  Id id;
  std::string_view name;  ///< as in register-spill
  Source source;
};

std::span<const Kind> all_kinds();
std::string_view name_of(Id id);

/// All its text is printable. The evidence, the cause and the advice are whole sentences, and
/// findings that share the last two are printed together.
struct Finding {
  Id id;
  std::string kernel;        ///< demangled; empty if it concerns no kernel
  std::string architecture;  ///< such as sm_90a; may be empty
  std::string evidence;
  std::string cause;
  std::string advice;
  /// The evidence for programs. The first ranks findings of one id whose cost is not known.
  std::vector<std::pair<std::string, double>> figures = {};
  std::optional<double> seconds = std::nullopt;  ///< what it cost the run

  [[nodiscard]] std::string message() const { return evidence + ' ' + cause + ' ' + advice; }
};

/// The costliest first. Those of unknown cost follow, by id and then by their first figure.
void rank(std::vector<Finding>& findings);

}  // namespace cliffless::findings
