// Something that makes a program slow or its timings wrong, and what to do about it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cliffless::findings {

/// Those of a file come first, and those that need counters last.
enum class Id {
  debug_build,
  register_spill,
  local_array,
  ptx_jit,
  launch_failed,
  cold_start,
  too_short_to_time,
  single_sample,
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

/// In the order of Id.
inline constexpr std::array id_names = {
    "debug-build",   "register-spill",    "local-array",   "ptx-jit",        "launch-failed",
    "cold-start",    "too-short-to-time", "single-sample", "launch-bound",   "too-few-blocks",
    "partial-warps", "low-occupancy",     "pageable-copy", "transfer-bound", "managed-faults",
    "library-cliff", "uncoalesced",       "bank-conflict", "divergence",     "memory-imbalance"};
static_assert(id_names.size() == static_cast<std::size_t>(Id::memory_imbalance) + 1);

/// Those that a file alone can show.
inline constexpr auto static_id_names = std::span(id_names).first<4>();

inline std::string_view name_of(Id id) { return id_names.at(static_cast<std::size_t>(id)); }

/// All its text is printable. The evidence, the cause and the advice are whole sentences, and
/// findings that share the last two are printed together.
struct Finding {
  Id id;
  std::string kernel = {};        ///< demangled; empty if it concerns no kernel
  std::string architecture = {};  ///< such as sm_90a; may be empty
  std::string evidence;
  std::string cause;
  std::string advice;
  /// The evidence for programs. The first ranks findings of one id.
  std::vector<std::pair<std::string, double>> figures = {};
  /// The most that mending it can take off the run, where there was a run and that can be told.
  std::optional<double> seconds = std::nullopt;

  [[nodiscard]] std::string message() const { return evidence + ' ' + cause + ' ' + advice; }
};

/// Failed launches first, and then the costliest. The rest follow by id, and by their first figure.
void rank(std::vector<Finding>& findings);

}  // namespace cliffless::findings
