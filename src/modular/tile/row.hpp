// A tile is 32 numbers with one modulus, in a warp's shared memory. Each lane owns a row, and works
// on it in blocks that fit its registers.
#pragma once

#include "modular/carry_chain.hpp"

namespace cliffless::modular {

inline constexpr int block_limbs = 16;
using Block = Array<Limb, block_limbs>;

/// Where the parts of a row begin. First comes a block that the tensor cores stage, and its four
/// carries. A number rests in the high half, and a product fills both.
struct RowLayout {
  static constexpr int carries = block_limbs;
  static constexpr int high = carries + 4;

  int blocks;

  [[nodiscard]] constexpr int limbs() const { return blocks * block_limbs; }
  [[nodiscard]] constexpr int low() const { return high + limbs(); }
  /// An odd number of 16-byte vectors, so that eight rows use all the banks.
  [[nodiscard]] constexpr int pitch() const { return low() + limbs(); }
  /// Of block `index` of a product, from the high half on.
  [[nodiscard]] constexpr int of_product(int index) const {
    return (index < blocks ? index + blocks : index - blocks) * block_limbs;
  }
};

/// Its vectors of four limbs lie `spacing` vectors apart.
CLIFFLESS_DEVICE Block load_block(const Limb* from, Limb spacing = 1) {
  Block block;
  CLIFFLESS_UNROLLED
  for (int i = 0; i < block_limbs; i += 4) {
    const Array<Limb, 4> vector = OneThread::load_vector(from, i / 4 * spacing);
    CLIFFLESS_UNROLLED
    for (int j = 0; j < 4; ++j) block[i + j] = vector[j];
  }
  return block;
}

CLIFFLESS_DEVICE void store_block(Limb* to, const Block& x, Limb spacing = 1) {
  CLIFFLESS_UNROLLED
  for (int i = 0; i < block_limbs; i += 4)
    OneThread::store_vector(to, i / 4 * spacing, {x[i], x[i + 1], x[i + 2], x[i + 3]});
}

/// x += y + carry, which is 0 or 1. Returns the next carry.
CLIFFLESS_DEVICE Limb add_to_block(Block& x, const Block& y, Limb carry) {
  CarryChain chain;
  chain.add(carry, ~0U);
  CLIFFLESS_UNROLLED
  for (int i = 0; i < block_limbs; ++i) x[i] = chain.add(x[i], y[i]);
  return chain.add(0, 0);
}

/// x += y·factor + carry. Returns the next carry.
CLIFFLESS_DEVICE Limb add_multiple(Block& x, const Block& y, Limb factor, Limb carry) {
  // The products of odd limbs do not overlap each other, and nor do those of even ones.
  Block odd = {carry};
  CLIFFLESS_UNROLLED
  for (int i = 1; i < block_limbs; i += 2) {
    const Wide<Limb> product = OneThread::multiply_add(y[i], factor, {});
    odd[i] = product.low;
    (i + 1 < block_limbs ? odd[i + 1] : carry) = product.high;
  }
  CarryChain chain;
  CLIFFLESS_UNROLLED
  for (int i = 0; i < block_limbs; i += 2) chain.add_product(x[i], x[i + 1], y[i], factor);
  carry = chain.add(carry, 0);
  return carry + add_to_block(x, odd, 0);
}

}  // namespace cliffless::modular
