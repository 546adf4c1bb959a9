// One process's records, joined up for the rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "explain/counters.hpp"
#include "explain/source.hpp"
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
  std::shared_ptr<const KernelSource> source;  ///< may be null
  std::int64_t footprint = 0;  ///< the most bytes that the program had held by its last launch
  bool is_set_up = true;       ///< no launch is in the main part
  std::int64_t launches = 0;
  double seconds = 0;
  double seconds_alone = 0;  ///< with no other kernel beside it

  /// Demangled and printable.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] double blocks() const;
  [[nodiscard]] double seconds_each() const { return seconds / static_cast<double>(launches); }
  [[nodiscard]] std::vector<findings::Line> lines_with(unsigned use) const {
    return source ? source->lines_with(use) : std::vector<findings::Line>();
  }
  /// In theory. Nothing for an unknown architecture.
  [[nodiscard]] std::optional<findings::Occupancy> occupancy() const;
};

double volume_of(const trace::Dimensions& dimensions);
/// As in 32x8.
std::string text_of(const trace::Dimensions& dimensions);

class Profile {
 public:
  using Periods = std::map<trace::Nanoseconds, trace::Nanoseconds>;  ///< each end, and its start

  explicit Profile(trace::Process process);

  template <class Record>
  [[nodiscard]] const std::deque<Record>& all() const {
    return process_.all<Record>();
  }
  [[nodiscard]] const trace::Process& process() const { return process_; }

  /// By the id of their Launch. Each ran at least once.
  [[nodiscard]] const std::map<std::uint32_t, KernelProfile>& kernels() const { return kernels_; }
  /// Between events, and on the host's clock.
  [[nodiscard]] const std::vector<TimedWork>& timed_work() const { return timed_work_; }
  [[nodiscard]] const std::vector<TimedWork>& clocked_work() const { return clocked_work_; }
  [[nodiscard]] const Sources& sources() const { return sources_; }

  /// What the program times, or failing that repeats, or failing that all of it. The rest is
  /// set-up.
  [[nodiscard]] bool is_in_main_part(trace::Correlation call) const;
  /// In which a kernel of the main part ran.
  [[nodiscard]] double main_kernel_seconds() const { return main_kernel_seconds_; }
  /// The most that the program had held by then.
  [[nodiscard]] trace::Footprint footprint_at(trace::Correlation call) const;
  /// The site of the last of these calls that has one. They may come in any order.
  [[nodiscard]] std::vector<findings::Line> site_among(
      std::span<const trace::Correlation> calls) const;

  /// With no launches counted. If `registers` is 0, they and the static shared memory come from the
  /// code.
  [[nodiscard]] KernelProfile describe(const trace::Launch& launch) const;
  [[nodiscard]] std::string symbol(std::uint32_t id) const;
  /// Demangled, or empty if there is no such launch.
  [[nodiscard]] std::string name_of(std::uint32_t launch) const;
  /// When code was loaded or compiled, less what tracing added.
  [[nodiscard]] const Periods& stalls() const { return stalls_; }
  /// The seconds of that between two times.
  [[nodiscard]] double stalled(trace::Nanoseconds start, trace::Nanoseconds end) const;
  /// The seconds between two times, less those that tracing itself took.
  [[nodiscard]] double untraced_seconds(trace::Nanoseconds start, trace::Nanoseconds end) const;

 private:
  using Stretches = std::vector<std::pair<trace::Correlation, trace::Correlation>>;

  void add_up_kernels();
  void find_stalls();
  void find_main_part();
  void set_main_part(Stretches stretches);

  trace::Process process_;
  std::map<std::uint32_t, std::string> symbols_;
  std::map<std::uint32_t, trace::Origin> origins_;
  std::multimap<std::string, trace::Code> code_;
  std::map<std::uint32_t, KernelProfile> kernels_;
  Sources sources_;
  std::vector<TimedWork> timed_work_;
  std::vector<TimedWork> clocked_work_;
  std::map<trace::Correlation, trace::Correlation>
      main_part_;  ///< each stretch's end, and its start
  double main_kernel_seconds_ = 0;
  Periods stalls_, tracing_;
};

}  // namespace cliffless::explain
