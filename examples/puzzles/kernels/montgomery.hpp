// A modular power by one thread, as a textbook has it. It compiles for the host too.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll Unroll")
#else
#define UNROLLED
#endif

template <int Bits>
struct Number {
  static constexpr int size = Bits / 32;
  std::uint32_t limbs[size];  // the least significant first

  bool operator==(const Number&) const = default;
};

/// Arithmetic modulo an odd n above 1. Loops over limbs are unrolled `Unroll` times. Registers have
/// no addresses, so a number can stay in them only if that is all of its limbs.
template <int Bits, int Unroll>
class Montgomery {
 public:
  HOST_DEVICE explicit Montgomery(const Number<Bits>& n) : n_(n), inverse_(n.limbs[0]) {
    // Each of Newton's steps doubles the correct bits, from 3.
    for (int step = 0; step < 4; ++step) inverse_ *= 2 - n.limbs[0] * inverse_;
  }

  /// For a base below n.
  HOST_DEVICE Number<Bits> power(const Number<Bits>& base, const Number<Bits>& exponent) const {
    const Number<Bits> one{{1}};
    const Number<Bits> factor = scaled(base);
    Number<Bits> result = scaled(one);
    for (int bit = Bits - 1; bit >= 0; --bit) {
      result = product(result, result);
      if (exponent.limbs[bit / 32] >> bit % 32 & 1) result = product(result, factor);
    }
    return product(result, one);
  }

 private:
  static constexpr int size = Number<Bits>::size;

  /// a·b/2^Bits mod n. Each round adds b times a limb of a, then the multiple of n that clears the
  /// lowest limb, and drops that limb.
  HOST_DEVICE Number<Bits> product(const Number<Bits>& a, const Number<Bits>& b) const {
    Number<Bits> sum{};
    std::uint64_t top = 0;
    for (const std::uint64_t limb : a.limbs) {
      const std::uint32_t multiple = -(sum.limbs[0] + limb * b.limbs[0]) * inverse_;
      std::uint64_t added = 0;
      std::uint64_t cleared = 0;
      UNROLLED
      for (int i = 0; i < size; ++i) {
        added = (added >> 32) + sum.limbs[i] + limb * b.limbs[i];
        cleared = (cleared >> 32) + std::uint32_t(added) + std::uint64_t{multiple} * n_.limbs[i];
        if (i > 0) sum.limbs[i - 1] = cleared;
      }
      top += (added >> 32) + (cleared >> 32);
      sum.limbs[size - 1] = top;
      top >>= 32;
    }
    return reduced(sum, top != 0);
  }

  /// x·2^Bits mod n, by doubling.
  HOST_DEVICE Number<Bits> scaled(Number<Bits> x) const {
    for (int step = 0; step < Bits; ++step) {
      std::uint64_t doubled = 0;
      UNROLLED
      for (std::uint32_t& limb : x.limbs) {
        doubled = (doubled >> 32) + limb + limb;
        limb = doubled;
      }
      x = reduced(x, doubled >> 32 != 0);
    }
    return x;
  }

  /// x mod n, for an x below 2n whose bit past the last limb is `overflow`.
  HOST_DEVICE Number<Bits> reduced(const Number<Bits>& x, bool overflow) const {
    Number<Bits> difference;
    std::uint64_t borrow = 0;
    UNROLLED
    for (int i = 0; i < size; ++i) {
      const std::uint64_t wide = x.limbs[i] - borrow - n_.limbs[i];
      difference.limbs[i] = wide;
      borrow = wide >> 63;
    }
    if (borrow != 0 && !overflow) return x;
    return difference;
  }

  Number<Bits> n_;
  std::uint32_t inverse_;  // of n, mod 2^32
};
