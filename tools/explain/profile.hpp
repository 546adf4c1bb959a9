// One process's records, joined up for the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "explain/counters.hpp"
#include "explain/timed_work.hpp"
#include "findings/occupancy.hpp"
#include "trace/trace.hpp"

namespace cliffless::explain {

/// A kernel in one configuration, with all its launches.
struct KernelProfile {
  std::string symbol;
  std::string library;  ///< empty for the program's own
  bool uses_runtime = false;
  trace::Device device;
  trace::Dimensions grid = {};
  trace::Dimensions block = {};
  findings::Block needs;
  std::optional<binary::Kernel> code;
  trace::Nanoseconds code_loaded = 0;
  std::optional<Counters> counters;
  std::int64_t launches = 0;
  double seconds = 0;
  double seconds_alone = 0;  ///< with no other kernel beside it

  /// Demangled and printable.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] double blocks() const;
  [[nodiscard]] double seconds_each() const { return seconds / static_cast<double>(launches); }
  /// In theory. Nothing for an unknown architecture.
  [[nodiscard]] std::optional<findings::Occupancy> occupancy() const;
};

double volume_of(const trace::Dimensions& dimensions);
/// As in 32x8.
std::string text_of(const trace::Dimensions& dimensions);

class Profile {
 public:
  explicit Profile(trace::Process process);

  template <class Record>
  [[nodiscard]] const std::deque<Record>& all() const {
    return process_.all<Record>();
  }
  [[nodiscard]] const trace::Process& process() const { return process_; }

  /// By the id of their Launch. Each ran at least once.
  [[nodiscard]] const std::map<std::uint32_t, KernelProfile>& kernels() const { return kernels_; }
  [[nodiscard]] const std::vector<TimedWork>& timed_work() const { return timed_work_; }

  /// With no launches counted. If `registers` is 0, they and the static shared memory come from the
  /// code.
  [[nodiscard]] KernelProfile describe(const trace::Launch& launch) const;
  /// Demangled, or empty if there is no such launch.
  [[nodiscard]] std::string name_of(std::uint32_t launch) const;
  /// When code was loaded or compiled, less what tracing added: each end, and its start.
  [[nodiscard]] const std::map<trace::Nanoseconds, trace::Nanoseconds>& stalls() const {
    return stalls_;
  }
  /// The seconds of that between two times.
  [[nodiscard]] double stalled(trace::Nanoseconds start, trace::Nanoseconds end) const;

 private:
  void add_up_kernels();
  void find_stalls();

  trace::Process process_;
  std::map<std::uint32_t, std::string> symbols_;
  std::map<std::uint32_t, trace::Origin> origins_;
  std::multimap<std::string, trace::Code> code_;
  std::map<std::uint32_t, KernelProfile> kernels_;
  std::vector<TimedWork> timed_work_;
  std::map<trace::Nanoseconds, trace::Nanoseconds> stalls_;
};

}  // namespace cliffless::explain
