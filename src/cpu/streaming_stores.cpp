#include "cpu/streaming_stores.hpp"

#include <algorithm>
#include <cstring>

#include "support/arithmetic.hpp"

namespace cliffless::cpu {
namespace {

std::int64_t offset_in_line(const char* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

}  // namespace

StreamingStoreBuffer::StreamingStoreBuffer(std::int64_t group_bytes) {
  const std::int64_t room = round_up(group_bytes, line_bytes) + line_bytes;
  buffers_[0] = memory_.reserve(2 * room);
  buffers_[1] = buffers_[0] + room;
}

char* StreamingStoreBuffer::open(const void* target, std::int64_t bytes) {
  target_ = static_cast<char*>(const_cast<void*>(target));
  bytes_ = bytes;
  turn_ ^= 1;
  results_ = buffers_[turn_] + offset_in_line(target_);
  // A ragged end is stored in the ordinary way. Its line is the next group's ragged start.
  if (offset_in_line(target_ + bytes) != 0) __builtin_prefetch(target_ + bytes - 1);
  return results_;
}

Drain StreamingStoreBuffer::close() const {
  const std::int64_t head = std::min(bytes_, (line_bytes - offset_in_line(target_)) % line_bytes);
  const std::int64_t lines = (bytes_ - head) / line_bytes;
  const std::int64_t tail = head + lines * line_bytes;
  std::memcpy(target_, results_, head);
  std::memcpy(target_ + tail, results_ + tail, bytes_ - tail);
  return {.from = results_ + head, .to = target_ + head, .bytes = tail - head};
}

}  // namespace cliffless::cpu
