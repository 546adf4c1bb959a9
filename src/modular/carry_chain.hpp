#pragma once

#include "modular/words.hpp"

namespace cliffless::modular {

/// Additions that each take in the carry of the one before. On the device the carry is the
/// thread's flag, so a chain must end before the next begins.
class CarryChain {
 public:
  CLIFFLESS_DEVICE Limb add(Limb x, Limb y) {
    Limb sum = 0;
#ifdef __CUDA_ARCH__
    if (is_first()) {
      asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(sum) : "r"(x), "r"(y));
    } else {
      asm volatile("addc.cc.u32 %0, %1, %2;" : "=r"(sum) : "r"(x), "r"(y));
    }
#else
    const std::uint64_t wide = std::uint64_t{x} + y + (is_first() ? 0 : carry_);
    sum = static_cast<Limb>(wide);
    carry_ = static_cast<Limb>(wide >> limb_bits);
#endif
    return sum;
  }

  /// (high, low) += x·y. It is one instruction if the two always form a pair of registers.
  CLIFFLESS_DEVICE void add_product(Limb& low, Limb& high, Limb x, Limb y) {
#ifdef __CUDA_ARCH__
    if (is_first()) {
      asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(low), "+r"(high)
                   : "r"(x), "r"(y));
    } else {
      asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(low), "+r"(high)
                   : "r"(x), "r"(y));
    }
#else
    const Wide<Limb> product = OneThread::multiply_add(x, y, {});
    low = add(low, product.low);
    high = add(high, product.high);
#endif
  }

 private:
  CLIFFLESS_DEVICE bool is_first() {
    const bool was_first = !has_begun_;
    has_begun_ = true;
    return was_first;
  }

  bool has_begun_ = false;
  [[maybe_unused]] Limb carry_ = 0;
};

}  // namespace cliffless::modular
