// The one model of a benchmark's outcome, from which the table, JSON and CSV are all made.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cliffless/measure.hpp"

namespace cliffless::report {

struct Parameter {
  std::string flag;
  std::variant<bool, std::int64_t, double, std::string> value;
};

/// One contender's attempt at a case. It has a timing only if its result was right.
struct Attempt {
  std::string name = {};
  std::optional<Timing> timing = {};
  std::optional<double> error = {};  ///< empty if there was no result to compare
  std::string failure = {};          ///< why there is no timing
};

struct Result {
  std::string op;
  std::string label = {};  ///< the case in a few words
  std::vector<Parameter> parameters = {};
  double bytes = 0;
  double operations = 0;
  double floor_seconds = 0;
  bool bound_by_memory = true;
  Attempt ours = {};
  Attempt peer = {};
  std::int64_t items = 0;  ///< set where the rate is in items, and host memory is timed too
  std::optional<double> seconds_with_transfers = {};

  [[nodiscard]] bool ok() const { return ours.timing.has_value(); }

  [[nodiscard]] std::optional<double> efficiency() const {
    if (!ours.timing) return std::nullopt;
    return floor_seconds / ours.timing->seconds;
  }

  [[nodiscard]] std::optional<double> speedup() const {
    if (!ours.timing || !peer.timing) return std::nullopt;
    return peer.timing->seconds / ours.timing->seconds;
  }
};

struct Machine {
  std::string device;  ///< as --device names it
  DeviceInfo info;
  Ceilings ceilings;
  std::optional<Transfers> transfers = {};
};

struct Run {
  std::string command;
  Machine machine;
  std::vector<Result> results = {};
};

/// For files, which programs read: the sentences of Timing::warnings() may change.
inline std::vector<std::string> warning_ids(const Timing& timing) {
  std::vector<std::string> ids;
  if (timing.unchecked) ids.emplace_back("unchecked");
  if (timing.launch_bound) ids.emplace_back("launch_bound");
  if (timing.noisy) ids.emplace_back("noisy");
  if (timing.from_cache) ids.emplace_back("from_cache");
  if (timing.host_time) ids.emplace_back("host_time");
  return ids;
}

inline std::optional<double> seconds_of(const Attempt& attempt) {
  if (!attempt.timing) return std::nullopt;
  return attempt.timing->seconds;
}

}  // namespace cliffless::report
