#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "support/device.hpp"

namespace cliffless::test {

/// Memory of exactly the size asked for, where the device can use it. On the CPU it ends at a page
/// that may not be touched, and starts at one too if its size is a multiple of `page_multiple`. On
/// a GPU, compute-sanitizer watches both ends. Every copy waits for the whole device.
class Buffer {
 public:
  static constexpr std::int64_t page_multiple = 65536;

  Buffer() = default;
  Buffer(Device device, std::int64_t size);
  Buffer(Device device, std::span<const std::byte> contents);

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_.get());
  }

  void write(std::span<const std::byte> from, std::int64_t offset = 0);
  void read(std::span<std::byte> to, std::int64_t offset = 0) const;

  /// Repeats `pattern` up to the end.
  void tile(std::span<const std::byte> pattern);

  /// The same for an input. On the CPU it takes next to no memory, and can no longer be written.
  void tile_read_only(std::span<const std::byte> pattern);

 private:
  void copy(void* to, const void* from, std::int64_t size) const;

  Device device_ = Device::cpu;
  std::int64_t size_ = 0;
  std::shared_ptr<void> memory_;
};

/// Bytes that buffers can take without crowding anything out.
std::int64_t spare_memory(Device device);

}  // namespace cliffless::test
