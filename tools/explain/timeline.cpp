#include "explain/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "binary/names.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using trace::Nanoseconds;
using trace::Operation;

constexpr std::size_t most_lanes = 16;
constexpr std::size_t most_bars = 4000;

/// Neighbours that fit within the grain become one bar.
class LaneBuilder {
 public:
  LaneBuilder(Lane& lane, Nanoseconds grain) : bars_(lane.bars), grain_(grain) {}

  template <class Label>
  void add(Nanoseconds start, Nanoseconds duration, Bar::Kind kind, const Label& label) {
    if (bars_.empty() || start + duration - bars_.back().start >= grain_) {
      bars_.push_back({start, start, kind, "", 0, 0});
      longest_ = -1;
    }
    Bar& bar = bars_.back();
    bar.end = std::max(bar.end, start + duration);
    bar.busy += duration;
    ++bar.count;
    if (duration <= longest_) return;
    longest_ = duration;
    bar.kind = kind;
    bar.label = label();
  }

 private:
  std::vector<Bar>& bars_;
  Nanoseconds grain_;
  Nanoseconds longest_ = 0;
};

Bar::Kind kind_of(const Operation& operation) {
  switch (operation.type) {
    case Operation::Type::kernel: return Bar::Kind::kernel;
    case Operation::Type::upload:
    case Operation::Type::download: return Bar::Kind::transfer;
    default: return Bar::Kind::device_copy;
  }
}

std::string label_of(const Profile& profile, const Operation& operation) {
  const std::string bytes = report::format_bytes(static_cast<double>(operation.bytes));
  const char* memory = operation.is_pageable ? "pageable" : "pinned";
  switch (operation.type) {
    case Operation::Type::kernel: return binary::brief(profile.name_of(operation.launch));
    case Operation::Type::upload: return fmt::format("{} from {} memory", bytes, memory);
    case Operation::Type::download: return fmt::format("{} to {} memory", bytes, memory);
    case Operation::Type::fill: return "a fill of " + bytes;
    default: return "a copy of " + bytes;
  }
}

struct Stream {
  std::size_t process;
  int device;
  std::uint32_t id;

  auto operator<=>(const Stream&) const = default;
};

std::string name_of(const Stream& stream, std::size_t processes) {
  const std::string name = fmt::format("GPU {}, stream {}", stream.device, stream.id);
  return processes > 1 ? fmt::format("process {}, {}", stream.process + 1, name) : name;
}

Lane host_lane(std::span<const Profile> profiles, const Timeline& timeline, Nanoseconds grain) {
  std::vector<std::tuple<Nanoseconds, Nanoseconds, Bar::Kind>> spans;
  for (const Profile& profile : profiles) {
    for (const auto& [end, start] : profile.stalls())
      spans.emplace_back(start, end, Bar::Kind::loading);
    for (const auto& replay : profile.all<trace::Replay>())
      spans.emplace_back(replay.start, replay.start + replay.duration, Bar::Kind::replay);
  }
  std::ranges::sort(spans);
  Lane lane{"host", {}};
  LaneBuilder builder(lane, grain);
  for (const auto& [first, last, kind] : spans) {
    const Nanoseconds start = std::max(first, timeline.start);
    const Nanoseconds end = std::min(last, timeline.end);
    const char* label =
        kind == Bar::Kind::loading ? "loading or compiling code" : "a replay, for the counters";
    if (start < end) builder.add(start, end - start, kind, [label] { return label; });
  }
  return lane;
}

}  // namespace

Timeline make_timeline(std::span<const Profile> profiles) {
  Timeline timeline{.start = INT64_MAX};
  std::map<Stream, Nanoseconds> busy;
  std::size_t operations = 0;
  for (std::size_t process = 0; process < profiles.size(); ++process) {
    for (const Operation& operation : profiles[process].all<Operation>()) {
      busy[{process, operation.device, operation.stream}] += operation.duration;
      timeline.start = std::min(timeline.start, operation.start);
      timeline.end = std::max(timeline.end, operation.end());
      ++operations;
    }
  }
  if (timeline.start >= timeline.end) return {};

  std::vector<std::pair<Stream, Nanoseconds>> streams(busy.begin(), busy.end());
  std::ranges::stable_sort(streams, std::greater(), [](const auto& entry) { return entry.second; });
  timeline.omitted_lanes = streams.size() - std::min(streams.size(), most_lanes);
  streams.resize(streams.size() - timeline.omitted_lanes);
  std::ranges::sort(streams);

  const Nanoseconds length = timeline.end - timeline.start;
  const Nanoseconds grain =
      operations <= most_bars ? 0 : length / static_cast<Nanoseconds>(most_bars / streams.size());
  if (Lane host = host_lane(profiles, timeline, grain); !host.bars.empty())
    timeline.lanes.push_back(std::move(host));
  for (const auto& [stream, time] : streams) {
    const Profile& profile = profiles[stream.process];
    LaneBuilder builder(timeline.lanes.emplace_back(Lane{name_of(stream, profiles.size()), {}}),
                        grain);
    for (const Operation& operation : profile.all<Operation>()) {
      if (operation.device != stream.device || operation.stream != stream.id) continue;
      builder.add(operation.start, operation.duration, kind_of(operation),
                  [&] { return label_of(profile, operation); });
    }
  }
  return timeline;
}

}  // namespace cliffless::explain
