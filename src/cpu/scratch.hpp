#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace cliffless::cpu {

/// Uninitialised memory that starts on a cache line.
class Scratch {
 public:
  static constexpr std::int64_t alignment = 64;

  /// Earlier contents are lost if this asks for more than before.
  char* reserve(std::int64_t bytes) {
    if (bytes > capacity_) {
      // Aligned by hand, because glibc's aligned allocation is several times slower.
      memory_ = std::make_unique_for_overwrite<char[]>(bytes + alignment);
      start_ = memory_.get() + (-reinterpret_cast<std::uintptr_t>(memory_.get()) % alignment);
      capacity_ = bytes;
    }
    return start_;
  }

 private:
  std::unique_ptr<char[]> memory_;
  char* start_ = nullptr;
  std::int64_t capacity_ = 0;
};

}  // namespace cliffless::cpu
