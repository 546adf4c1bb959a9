// What a run leaves behind: facts, with no judgement of them.
//
// Times are nanoseconds since the recording began. Ids count within a process. A correlation is
// CUPTI's number for an API call, so it gives the order in which the host asked for things.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

#include "binary/kernel.hpp"

namespace cliffless::trace {

using Nanoseconds = std::int64_t;
using Correlation = std::uint32_t;
using SiteId = std::uint32_t;  ///< of a Site, or 0. Only some calls have their stack walked.
using Dimensions = std::array<std::uint32_t, 3>;

constexpr double to_seconds(Nanoseconds time) { return static_cast<double>(time) * 1e-9; }

struct Device {
  static constexpr auto tag = "device";
  std::uint32_t id = 0;
  std::string name;
  int sm = 0;
  int multiprocessors = 0;
  double bandwidth = 0;  ///< from the memory's clock and width
  std::int64_t cache_bytes = 0;

  static auto fields(auto& x) {
    return std::tie(x.id, x.name, x.sm, x.multiprocessors, x.bandwidth, x.cache_bytes);
  }
};

struct Symbol {
  static constexpr auto tag = "symbol";
  std::uint32_t id = 0;
  std::string text;  ///< mangled, and untrusted

  static auto fields(auto& x) { return std::tie(x.id, x.text); }
};

/// Who first launched a kernel.
struct Origin {
  static constexpr auto tag = "origin";
  std::uint32_t symbol = 0;
  std::string library;  ///< empty for the program's own code
  bool uses_runtime = false;

  static auto fields(auto& x) { return std::tie(x.symbol, x.library, x.uses_runtime); }
};

/// What the program chooses in a launch.
struct Configuration {
  std::uint32_t symbol = 0;
  std::uint32_t device = 0;
  Dimensions grid = {};
  Dimensions block = {};
  std::int64_t dynamic_shared_bytes = 0;

  auto operator<=>(const Configuration&) const = default;

  static auto fields(auto& x) {
    return std::tie(x.symbol, x.device, x.grid, x.block, x.dynamic_shared_bytes);
  }
};

/// One way in which a kernel ran, however often.
struct Launch {
  static constexpr auto tag = "launch";
  std::uint32_t id = 0;
  Configuration configuration;
  int registers = 0;
  std::int64_t static_shared_bytes = 0;

  static auto fields(auto& x) {
    return std::tie(x.id, x.configuration, x.registers, x.static_shared_bytes);
  }
};

/// Something that the device did. There may be millions.
struct Operation {
  enum class Type : std::uint8_t { kernel, upload, download, device_copy, fill };

  static constexpr auto tag = "op";
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t bytes = 0;
  Correlation correlation = 0;
  std::uint32_t launch = 0;  ///< of a kernel
  std::uint32_t stream = 0;
  std::uint8_t device = 0;
  Type type = Type::kernel;
  bool is_pageable = false;
  bool is_in_graph = false;

  [[nodiscard]] Nanoseconds end() const { return start + duration; }

  static auto fields(auto& x) {
    return std::tie(x.start, x.duration, x.bytes, x.correlation, x.launch, x.stream, x.device,
                    x.type, x.is_pageable, x.is_in_graph);
  }
};

/// An operation that was replayed, or had not finished when the program ended.
struct Untimed {
  static constexpr auto tag = "untimed";
  Operation operation;

  static auto fields(auto& x) { return std::tie(x.operation); }
};

struct FailedLaunch {
  static constexpr auto tag = "failed";
  Correlation correlation = 0;
  Configuration configuration;
  bool has_dimensions = false;  ///< not if the runtime refused before it asked the driver
  int error = 0;                ///< the runtime and the driver number theirs alike
  std::string error_name;
  std::string drivers_words;
  SiteId site = 0;

  static auto fields(auto& x) {
    return std::tie(x.correlation, x.configuration, x.has_dimensions, x.error, x.error_name,
                    x.drivers_words, x.site);
  }
};

/// The program read the time between two events, or read the host's clock before and after it asked
/// for work.
struct Timing {
  /// The last is cliffless::measure, whose timings are sound.
  enum class Timer : std::uint8_t { events, host_clock, measure };

  static constexpr auto tag = "timing";
  Nanoseconds start = 0;  ///< when the host recorded the first
  Nanoseconds stop = 0;
  Correlation first = 0;
  Correlation last = 0;  ///< the work comes before it
  Nanoseconds reading = 0;
  SiteId site = 0;
  Timer timer = Timer::events;
  int later_reads = 0;        ///< of the host's clock, before any more work
  Nanoseconds last_read = 0;  ///< of those

  [[nodiscard]] bool is_on_host() const { return timer == Timer::host_clock; }

  static auto fields(auto& x) {
    return std::tie(x.start, x.stop, x.first, x.last, x.reading, x.site, x.timer, x.later_reads,
                    x.last_read);
  }
};

/// A call that may hold the host up. Of launches, only those with a site are recorded.
struct HostCall {
  enum class Type : std::uint8_t { allocate, release, wait, copy, launch, setup };

  static constexpr auto tag = "call";
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t bytes = 0;  ///< that it allocates or releases
  Correlation correlation = 0;
  SiteId site = 0;
  Type type = Type::allocate;
  std::uint32_t function = 0;  ///< the Symbol of a setup call

  [[nodiscard]] Nanoseconds end() const { return start + duration; }

  static auto fields(auto& x) {
    return std::tie(x.start, x.duration, x.bytes, x.correlation, x.site, x.type, x.function);
  }
};

/// The program holds more memory than ever before.
struct Footprint {
  static constexpr auto tag = "footprint";
  Correlation correlation = 0;
  std::int64_t bytes = 0;
  bool is_host_visible = false;  ///< some is managed or pinned, and needs no copy

  static auto fields(auto& x) { return std::tie(x.correlation, x.bytes, x.is_host_visible); }
};

/// The part to explain starts or ends after this call.
struct Mark {
  static constexpr auto tag = "mark";
  Correlation correlation = 0;
  bool is_start = false;

  static auto fields(auto& x) { return std::tie(x.correlation, x.is_start); }
};

/// The host was held up.
struct Stall {
  enum class Cause : std::uint8_t { loading, compiling, cached_compilation, tracing, starting };

  static constexpr auto tag = "stall";
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  Cause cause = Cause::loading;

  static auto fields(auto& x) { return std::tie(x.start, x.duration, x.cause); }
};

/// The device waited for pages of managed memory.
struct PageFaults {
  static constexpr auto tag = "faults";
  Nanoseconds start = 0;
  Nanoseconds duration = 0;
  std::int64_t faults = 0;

  static auto fields(auto& x) { return std::tie(x.start, x.duration, x.faults); }
};

/// A cubin that was loaded, and its place in the recording's file of cubins.
struct Module {
  static constexpr auto tag = "module";
  Nanoseconds time = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;  ///< 0 if it was not kept

  static auto fields(auto& x) { return std::tie(x.time, x.offset, x.bytes); }
};

/// A launch from within a cuBLAS call that the drop-in watched.
struct LibraryLaunch {
  static constexpr auto tag = "inside";
  Correlation correlation = 0;
  std::uint32_t kind = 0;   ///< of call: its place in the call statistics
  bool is_first = false;    ///< of its call
  bool is_chained = false;  ///< its call reads what one of the last few wrote

  static auto fields(auto& x) { return std::tie(x.correlation, x.kind, x.is_first, x.is_chained); }
};

/// A launch that was run again and again, to read the counters.
struct Replay {
  static constexpr auto tag = "replay";
  Correlation correlation = 0;
  Configuration configuration;
  Nanoseconds start = 0;
  Nanoseconds duration = 0;

  static auto fields(auto& x) {
    return std::tie(x.correlation, x.configuration, x.start, x.duration);
  }
};

struct Count {
  static constexpr auto tag = "count";
  Correlation replay = 0;
  std::string metric;
  double value = 0;

  static auto fields(auto& x) { return std::tie(x.replay, x.metric, x.value); }
};

/// A sentence on what could not be recorded.
struct Note {
  static constexpr auto tag = "note";
  std::string text;

  static auto fields(auto& x) { return std::tie(x.text); }
};

/// A frame of a call's stack, the innermost first: a line of Python, or an address in a file.
struct Frame {
  static constexpr auto tag = "frame";
  SiteId site = 0;
  binary::SourceLine source;
  std::uint64_t address = 0;

  static auto fields(auto& x) { return std::tie(x.site, x.source, x.address); }
};

/// How often a kernel's warps were found at one instruction, waiting for one reason.
struct Samples {
  static constexpr auto tag = "samples";
  std::uint32_t symbol = 0;
  std::string function;
  std::uint64_t offset = 0;
  std::string reason;
  std::int64_t count = 0;

  static auto fields(auto& x) {
    return std::tie(x.symbol, x.function, x.offset, x.reason, x.count);
  }
};

// The launcher adds the rest when the program has ended. Sites take the place of Frames, and
// LineSamples that of Samples.

/// The program's own part of a call's stack. The function stands in for a line that is not known.
struct Site {
  static constexpr auto tag = "site";
  SiteId id = 0;
  binary::SourceLine source;
  std::string function = {};

  static auto fields(auto& x) { return std::tie(x.id, x.source, x.function); }
};

struct KernelLine {
  static constexpr auto tag = "line";
  std::uint32_t symbol = 0;
  binary::CodeLine code;

  static auto fields(auto& x) { return std::tie(x.symbol, x.code.source, x.code.uses); }
};

struct LineSamples {
  static constexpr auto tag = "hot";
  std::uint32_t symbol = 0;
  binary::SourceLine source;  ///< empty without -lineinfo
  std::string reason;
  std::int64_t count = 0;

  static auto fields(auto& x) { return std::tie(x.symbol, x.source, x.reason, x.count); }
};

struct SourceText {
  /// The lines between two that matter are kept too, if those are at most so far apart.
  static constexpr int longest_gap = 12;
  static constexpr auto tag = "text";
  binary::SourceLine source;
  std::string text;

  static auto fields(auto& x) { return std::tie(x.source, x.text); }
};

/// The size of a kind of call that the drop-in watched.
struct CallKind {
  static constexpr auto tag = "kind";
  std::uint32_t kind = 0;
  std::int64_t longest_side = 0;
  std::int64_t batch = 0;
  bool is_product = false;

  static auto fields(auto& x) { return std::tie(x.kind, x.longest_side, x.batch, x.is_product); }
};

/// What a module says about a kernel that was launched.
struct Code {
  static constexpr auto tag = "code";
  Nanoseconds loaded = 0;
  binary::Kernel kernel;

  static auto fields(auto& x) {
    auto& k = x.kernel;
    return std::tie(x.loaded, k.symbol, k.architecture.sm, k.architecture.features, k.registers,
                    k.register_cap, k.max_threads, k.required_threads, k.barriers, k.shared_bytes,
                    k.stack_bytes, k.local.spill_store_bytes, k.local.spill_load_bytes,
                    k.local.spills_are_estimated, k.local.array_bytes, k.local.indexed_loads,
                    k.build, k.mix.instructions, k.mix.fmas, k.mix.load_bytes, k.mix.is_pipelined,
                    k.mix.f64_operations, k.mix.widenings, k.mix.narrowings, k.mix.moves_8_bytes,
                    k.mix.shares_small_values);
  }
};

/// Our own kernel, timed on a kind of cuBLAS call that `cliffless run` would serve.
struct Trial {
  static constexpr auto tag = "trial";
  std::uint32_t kind = 0;
  std::string call;
  double seconds = 0;
  double floor_seconds = 0;

  static auto fields(auto& x) { return std::tie(x.kind, x.call, x.seconds, x.floor_seconds); }
};

/// The records that follow are this process's.
struct ProcessMark {
  static constexpr auto tag = "process";
  std::uint64_t id = 0;

  static auto fields(auto& x) { return std::tie(x.id); }
};

}  // namespace cliffless::trace
