#pragma once

#include <algorithm>
#include <cstdint>

#include "trace/records.hpp"

namespace cliffless::explain {

/// The time that some intervals cover, however they overlap. They come in the order of their
/// starts.
class Coverage {
 public:
  /// Returns the seconds that it adds.
  double add(trace::Nanoseconds start, trace::Nanoseconds end) {
    const trace::Nanoseconds added = std::max<trace::Nanoseconds>(0, end - std::max(start, end_));
    total_ += added;
    end_ = std::max(end_, end);
    return trace::to_seconds(added);
  }

  [[nodiscard]] double seconds() const { return trace::to_seconds(total_); }
  [[nodiscard]] trace::Nanoseconds end() const { return end_; }

 private:
  trace::Nanoseconds total_ = 0;
  trace::Nanoseconds end_ = 0;
};

}  // namespace cliffless::explain
