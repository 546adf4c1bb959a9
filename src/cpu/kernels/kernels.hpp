// What the vector kernels take, and the tables that they are called through.
//
// The kernels are compiled once for each instruction set, and the linker keeps any one copy of an
// inline function. So what they call is either a template on the instruction set, always inlined,
// or plain integer code.
#pragma once

#include <cstdint>
#include <string_view>

#include "cliffless/types.hpp"
#include "cpu/kernels/traffic.hpp"

namespace cliffless::cpu {

/// One operand of a run of products. Strides count elements, and so does `step`, from one matrix
/// to the next, unless `data` is an array of pointers.
struct Matrices {
  const void* data = nullptr;
  bool indirect = false;
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  std::int64_t step = 0;
  std::int64_t offset = 0;  ///< of the part of each matrix that is meant

  template <class T>
  [[nodiscard, gnu::always_inline]] T* at(std::int64_t index) const {
    if (indirect) [[unlikely]] {
      return static_cast<T*>(static_cast<void* const*>(data)[index * step]) + offset;
    }
    return static_cast<T*>(const_cast<void*>(data)) + offset + index * step;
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
  int products_per_vector = 1;  ///< for the shuffle kernel
  bool copies_gaps = false;     ///< for convert: a and c step alike, and c's gaps are free
  Traffic* traffic = nullptr;   ///< null for data that is likely in cache
};

template <class S>
[[gnu::always_inline]] inline void tick(const Job& job) {
  if (job.traffic != nullptr) job.traffic->tick<S>();
}

using Kernel = void (*)(const Job&);

/// The most rows, and columns, of c that the dot kernel works on at once.
inline constexpr int max_dot_side = 4;

/// The most columns of a that the outer-product kernel keeps in registers.
inline constexpr int max_resident_depth = 8;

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
  /// Streams out the lines that the ticks have left. Null where there are no streaming stores.
  void (*finish_writes)(Drain&) = nullptr;
  void (*fence_writes)() = nullptr;  ///< orders streamed lines before later stores
};

extern const InstructionSet generic;
extern const InstructionSet avx2;    // x86-64 only
extern const InstructionSet avx512;  // x86-64 only

}  // namespace cliffless::cpu
