// Writes a dense c without reading it. An ordinary store first fetches its cache line, which for
// a batch far larger than the cache is a quarter of all traffic. So a group's results are gathered
// here, and streamed out in whole lines while the next group is computed.
#pragma once

#include <cstdint>

#include "cpu/kernels/kernels.hpp"
#include "cpu/scratch.hpp"

namespace cliffless::cpu {

class StreamingStoreBuffer {
 public:
  explicit StreamingStoreBuffer(std::int64_t group_bytes);

  /// Where to put the `bytes` of results that belong at `target`.
  char* open(const void* target, std::int64_t bytes);

  /// Stores the ragged ends of what was last opened, and returns its whole lines. They have to be
  /// drained before the next call of this.
  [[nodiscard]] Drain close() const;

 private:
  Scratch memory_;
  char* buffers_[2];
  int turn_ = 0;
  char* results_ = nullptr;
  char* target_ = nullptr;
  std::int64_t bytes_ = 0;
};

}  // namespace cliffless::cpu
