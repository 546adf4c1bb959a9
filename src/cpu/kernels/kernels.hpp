// What the vector kernels take, and the tables that they are called through.
//
// The kernels are compiled once for each instruction set, and the linker keeps any one copy of an
// inline function. So what they call is either a template on the instruction set, always inlined,
// or plain integer code.
#pragma once

#include <cstdint>
#include <string_view>

#include "cliffless/types.hpp"

namespace cliffless::cpu {

/// One operand of a run of products. Strides count elements, and so does `step`, from one matrix
/// to the next, unless `data` is an array of pointers.
struct Matrices {
  const void* data = nullptr;
  bool indirect = false;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  std::int64_t step = 0;

  template <class T>
  [[nodiscard, gnu::always_inline]] T* at(std::int64_t index) const {
    if (indirect) [[unlikely]] {
      return static_cast<T*>(static_cast<void* const*>(data)[index * step]);
    }
    return static_cast<T*>(const_cast<void*>(data)) + index * step;
  }
};

/// Fetches the next products' memory a little at a time. All at once would fill the core's queue
/// of cache misses, and stall the arithmetic that it is meant to overlap.
struct Prefetcher {
  static constexpr int line_bytes = 64;

  struct Stream {
    std::uintptr_t next = 0;
    std::uintptr_t bytes_per_tick = 0;
  };

  Stream streams[3];
  std::int64_t ticks = 0;

  [[gnu::always_inline]] static void fetch(std::uintptr_t begin, std::uintptr_t bytes) {
    for (std::uintptr_t offset = 0; offset < bytes; offset += line_bytes) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object
      __builtin_prefetch(reinterpret_cast<const void*>(begin + offset), 0, 2);
    }
  }

  /// Kernels call this at even intervals.
  [[gnu::always_inline]] void tick() {
    ++ticks;
#pragma GCC unroll 3
    for (Stream& stream : streams) {
      fetch(stream.next, stream.bytes_per_tick);
      stream.next += stream.bytes_per_tick;
    }
  }
};

/// `count` times c (m×n) = alpha · a (m×k) · b (k×n) + beta · c. The kernels that only move data
/// have no b and no k. With beta = 0, c is not read.
struct Job {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t count = 1;
  Matrices a = {}, b = {}, c = {};
  double alpha = 1;
  double beta = 0;
  int products_per_vector = 1;       ///< for the shuffle kernel
  Prefetcher* prefetcher = nullptr;  ///< null for data that is likely in cache
};

using Kernel = void (*)(const Job&);

/// The most rows, and columns, of c that the dot kernel works on at once.
inline constexpr int max_dot_side = 4;

/// The kernels for one element type. They compute in its accumulator type, called Real, and only
/// `widen` and `narrow` see another. The header of each says which layouts it takes.
struct Kernels {
  int lanes = 0;
  Kernel outer = nullptr;
  Kernel dot = nullptr;
  Kernel shuffle = nullptr;  ///< null where the instruction set has no variable shuffle
  Kernel transpose = nullptr;
  Kernel widen = nullptr;   ///< convert, from the element type to Real
  Kernel narrow = nullptr;  ///< convert, from Real to the element type
  Kernel copy = nullptr;    ///< convert, from Real to Real
};

struct InstructionSet {
  std::string_view name;
  Kernels f32, f64, f16, bf16;
};

extern const InstructionSet generic;
extern const InstructionSet avx2;    // x86-64 only
extern const InstructionSet avx512;  // x86-64 only

}  // namespace cliffless::cpu
