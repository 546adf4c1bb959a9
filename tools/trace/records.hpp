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
using Dimensions = std::array<std::uint32_t, 3>;

constexpr double to_seconds(Nanoseconds time) { return static_cast<double>(time) * 1e-9; }

struct Device {
  static constexpr auto tag = "device";
  std::uint32_t id = 0;
  std::string name;
  int sm = 0;
  int multiprocessors = 0;
  double bandwidth = 0;  ///< from the memory's clock and width

  static auto fields(auto& x) {
    return std::tie(x.id, x.name, x.sm, x.multiprocessors, x.bandwidth);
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

  static auto fields(auto& x) {
    return std::tie(x.correlation, x.configuration, x.has_dimensions, x.error, x.error_name,
                    x.drivers_words);
  }
};

/// The program read the time between two events.
struct Timing {
  static constexpr auto tag = "timing";
  Nanoseconds start = 0;  ///< when the host recorded the first
  Nanoseconds stop = 0;
  Correlation first = 0;
  Correlation last = 0;
  Nanoseconds reading = 0;

  static auto fields(auto& x) { return std::tie(x.start, x.stop, x.first, x.last, x.reading); }
};

/// The host was held up.
struct Stall {
  enum class Cause : std::uint8_t { loading, compiling, cached_compilation, tracing };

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
  std::uint32_t kind = 0;  ///< of call: its place in the call statistics
  bool is_first = false;   ///< of its call

  static auto fields(auto& x) { return std::tie(x.correlation, x.kind, x.is_first); }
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

// The launcher adds these two when the program has ended.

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
                    k.build, k.mix.instructions, k.mix.fmas, k.mix.load_bytes, k.mix.is_pipelined);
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
