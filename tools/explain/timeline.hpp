// A run's work, thinned until it can be drawn.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "explain/profile.hpp"

namespace cliffless::explain {

struct Bar {
  enum class Kind { kernel, transfer, device_copy, loading, replay };

  trace::Nanoseconds start = 0;
  trace::Nanoseconds end = 0;
  Kind kind = Kind::kernel;
  std::string label;  ///< of the longest, where it stands for several operations
  std::size_t count = 1;
  trace::Nanoseconds busy = 0;  ///< their sum
};

/// A stream, or the host.
struct Lane {
  std::string name;
  std::vector<Bar> bars;
};

/// From the first operation to the last, in a few thousand bars at most.
struct Timeline {
  trace::Nanoseconds start = 0;
  trace::Nanoseconds end = 0;
  std::vector<Lane> lanes = {};
  std::size_t omitted_lanes = 0;  ///< the least busy
};

Timeline make_timeline(std::span<const Profile> profiles);

}  // namespace cliffless::explain
