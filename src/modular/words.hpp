// The GPU's modular arithmetic is written without CUDA, so that the host can run it in tests.
//
// A number belongs to a thread group: one thread, or a warp. Each member holds some of its limbs,
// and a ThreadGroup::Word is one limb for each member. On the device that is a plain integer; the
// tests' warp uses a vector of 32. So a condition that differs among members appears only in `? :`.
#pragma once

#include <cstdint>
#include <cstring>

#include "device/portable.hpp"

namespace cliffless::modular {

using Limb = std::uint32_t;
inline constexpr int limb_bits = 32;

/// Stays in registers if every index is known when compiling.
template <class T, int count>
struct Array {
  T values[count];

  CLIFFLESS_DEVICE T& operator[](int i) { return values[i]; }
  CLIFFLESS_DEVICE const T& operator[](int i) const { return values[i]; }
};

template <class Word>
struct Wide {
  Word low, high;
};

template <class Number>
struct Sum {
  Number value;
  Limb carry;  ///< 0 or 1
};

/// All ones if `bit` is 1. Choosing by masks leaves no branch that could betray a secret.
CLIFFLESS_DEVICE constexpr Limb mask_of(Limb bit) { return 0U - bit; }

CLIFFLESS_DEVICE constexpr Limb mask_if_equal(Limb digit, Limb other) {
  return mask_of(((digit ^ other) - 1) >> 31);
}

/// −1/x modulo 2³², for an odd x. Each step of Newton's doubles the bits that are right.
CLIFFLESS_DEVICE constexpr Limb negated_inverse_of(Limb x) {
  Limb inverse = 0U - x;  // right in three bits
  for (int right = 3; right < limb_bits; right *= 2) inverse *= 2 + x * inverse;
  return inverse;
}

/// What follows from this value is worked out here, and not kept in registers from the start.
template <class Value>
CLIFFLESS_DEVICE Value rematerialized(Value value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// For Turing, ptxas issues all the loads of a long product first, which leaves its caller no
/// registers. Only a branch holds them back. Blocks have one row, so this one is never taken.
CLIFFLESS_DEVICE void hold_back_loads() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  while (threadIdx.y != 0) __nanosleep(1);
#endif
}

/// What each member of a thread group does by itself.
struct OneThread {
  using Word = Limb;
  static constexpr int members = 1;

  CLIFFLESS_DEVICE static Word load(const Limb* limbs, Word index) {
    return limbs[static_cast<int>(index)];
  }
  CLIFFLESS_DEVICE static Word load_if(bool wanted, const Limb* limbs, Word index) {
    return wanted ? load(limbs, index) : 0;
  }
  CLIFFLESS_DEVICE static void store(Limb* limbs, Word index, Word value) {
    limbs[static_cast<int>(index)] = value;
  }
  CLIFFLESS_DEVICE static void store_if(bool wanted, Limb* limbs, Word index, Word value) {
    if (wanted) store(limbs, index, value);
  }

  // These count vectors of four limbs, which are aligned.
  CLIFFLESS_DEVICE static Array<Word, 4> load_vector(const Limb* limbs, Word index) {
#ifdef __CUDA_ARCH__
    const uint4 x = reinterpret_cast<const uint4*>(limbs)[static_cast<int>(index)];
    return {x.x, x.y, x.z, x.w};
#else
    return {limbs[4 * index], limbs[4 * index + 1], limbs[4 * index + 2], limbs[4 * index + 3]};
#endif
  }
  CLIFFLESS_DEVICE static void store_vector(Limb* limbs, Word index, const Array<Word, 4>& x) {
#ifdef __CUDA_ARCH__
    reinterpret_cast<uint4*>(limbs)[static_cast<int>(index)] = {x[0], x[1], x[2], x[3]};
#else
    std::memcpy(limbs + 4 * index, &x, sizeof x);
#endif
  }

  CLIFFLESS_DEVICE static Wide<Word> multiply_add(Word x, Word y, Wide<Word> addend) {
    const std::uint64_t sum =
        std::uint64_t{x} * y + (std::uint64_t{addend.high} << 32 | addend.low);
    return {static_cast<Limb>(sum), static_cast<Limb>(sum >> 32)};
  }
  CLIFFLESS_DEVICE static void synchronize() {}

  /// A function that is not inlined would otherwise use slow, generic loads.
  CLIFFLESS_DEVICE static Limb* as_shared(Limb* memory) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isShared(memory));
#endif
    return memory;
  }
  template <class T>
  CLIFFLESS_DEVICE static T* as_global(T* memory) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(memory));
#endif
    return memory;
  }
};

}  // namespace cliffless::modular
