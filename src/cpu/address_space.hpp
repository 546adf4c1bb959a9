#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace cliffless::cpu {

/// Whether so much can be mapped now, with enough to spare for a thread's scratch memory.
inline bool has_room_for(std::size_t bytes) {
  bytes += std::size_t{8} << 20;
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

}  // namespace cliffless::cpu
