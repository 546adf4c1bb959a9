// The memory traffic that kernels carry on beside their arithmetic: they fetch the next group's
// operands, and write out the last group's results. It goes a little at a time. All at once would
// fill the core's queue of cache misses, and stall the arithmetic that it is meant to overlap.
#pragma once

#include <cstdint>

namespace cliffless::cpu {

inline constexpr int line_bytes = 64;

/// How near a prefetch brings a line, as __builtin_prefetch counts.
enum class Cache : std::uint8_t { second_level = 2, first_level = 3 };

/// Always inlined, or g++ takes it for a function without effects and drops the call.
template <Cache Level>
[[gnu::always_inline]] inline void prefetch(std::uintptr_t begin, std::uintptr_t bytes) {
  for (std::uintptr_t offset = 0; offset < bytes; offset += line_bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
    __builtin_prefetch(reinterpret_cast<const void*>(begin + offset), 0, static_cast<int>(Level));
  }
}

/// Prefetches one operand.
struct Fetch {
  std::uintptr_t next = 0;
  std::uintptr_t bytes_per_turn = 0;
  const std::uintptr_t* starts = nullptr;  ///< of each matrix, if they do not lie in one piece
};

/// Streams whole cache lines out.
struct Drain {
  const char* from = nullptr;
  char* to = nullptr;
  std::int64_t bytes = 0;
  std::int64_t bytes_per_turn = 0;
  std::int64_t due = 0;
  std::int64_t done = 0;

  template <class S>
  [[gnu::always_inline]] void advance_to(std::int64_t end) {
    const char* source = from;
    char* target = to;
    std::int64_t at = done;
    for (; at < end; at += line_bytes) S::stream_line(target + at, source + at);
    done = at;
  }
};

struct Traffic {
  std::int64_t ticks = 0;
  std::int64_t idle_mask = 0;  ///< a tick is a turn only if its number has none of these bits

  Fetch fetches[3] = {};
  bool fits_first_level = true;
  Drain drain;

  // For the fetches that have `starts`.
  std::int64_t matrices = 0;
  std::int64_t matrix = 0;
  std::int64_t ticks_per_matrix = 0;
  std::int64_t next_matrix_tick = 0;

  /// Kernels call this at even intervals.
  template <class S>
  [[gnu::always_inline]] void tick() {
    if ((ticks++ & idle_mask) != 0) return;
    if (matrix < matrices && ticks > next_matrix_tick) start_matrix();
    if (fits_first_level) {
      fetch_into<Cache::first_level>();
    } else {
      fetch_into<Cache::second_level>();
    }
    if constexpr (requires { S::fence(); }) {
      if (drain.due >= drain.bytes) return;
      drain.due += drain.bytes_per_turn;
      drain.advance_to<S>(drain.due < drain.bytes ? drain.due : drain.bytes);
    }
  }

 private:
  template <Cache Level>
  [[gnu::always_inline]] void fetch_into() {
#pragma GCC unroll 3
    for (Fetch& fetch : fetches) {
      prefetch<Level>(fetch.next, fetch.bytes_per_turn);
      fetch.next += fetch.bytes_per_turn;
    }
  }

  [[gnu::always_inline]] void start_matrix() {
#pragma GCC unroll 3
    for (Fetch& fetch : fetches) {
      if (fetch.starts != nullptr) fetch.next = fetch.starts[matrix];
    }
    ++matrix;
    next_matrix_tick += ticks_per_matrix;
  }
};

}  // namespace cliffless::cpu
