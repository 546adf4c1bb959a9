// Montgomery's reduction of a tile, on tensor cores.
//
// Its two products, q = t·n′ mod R and q·n, each have a factor that all rows share. So each is the
// product of the rows, as a matrix of bytes, with that constant's Toeplitz matrix, and every
// element of an MMA does useful work. Column 2t + e of the jth of eight MMAs is byte 16t + 2j + e
// of a block, which gives each lane four whole limbs of a row.
#pragma once

#include "modular/natural.hpp"
#include "modular/tile/row.hpp"
#include "modular/warp_limbs.hpp"

namespace cliffless::modular {

/// A constant's Toeplitz matrix, as the fragments that lanes load. A fragment depends only on the
/// distance from its first k to its column. Even distances come first, and then odd ones.
struct Toeplitz {
  static constexpr int least_distance = -48;

  /// In limbs, of each parity. It puts the two in different banks.
  static constexpr int plane(RowLayout layout) { return 4 * layout.limbs() + 48; }
  static constexpr int limbs(RowLayout layout) { return 2 * plane(layout); }

  /// Distances count from byte `origin` of the constant.
  static constexpr Limb limb_at(int index, RowLayout layout, Natural constant, int origin) {
    const int within = index % plane(layout);
    const int distance = least_distance + within / 2 * 2 + index / plane(layout) - within % 2 * 16;
    Limb limb = 0;
    for (int k = 0; k < 4; ++k) {
      const int byte = origin + distance - k;
      if (byte >= 0) limb |= (constant.limb(byte / 4) >> byte % 4 * 8 & 0xFF) << 8 * k;
    }
    return limb;
  }
};

/// That of n′, and then that of n, whose lowest block matters only to the low half.
CLIFFLESS_DEVICE void write_toeplitz_matrices(Limb* to, RowLayout layout, Natural modulus,
                                              Natural negated_inverse, int first, int stride) {
  const int limbs = Toeplitz::limbs(layout);
  CLIFFLESS_ROLLED
  for (int i = first; i < limbs; i += stride) {
    to[i] = Toeplitz::limb_at(i, layout, negated_inverse, 0);
    to[limbs + i] = Toeplitz::limb_at(i, layout, modulus, 4 * block_limbs);
  }
}

template <class Warp>
class TileReduction {
  using Word = typename Warp::Word;

 public:
  /// `matrices` come from write_toeplitz_matrices. The modulus is odd, and aligned to 16 bytes.
  CLIFFLESS_DEVICE TileReduction(Limb* rows, RowLayout layout, const Limb* matrices,
                                 const Limb* modulus)
      : rows_(rows), layout_(layout), matrices_(matrices), modulus_(modulus) {}

  /// Leaves in each high half a number that is congruent to the whole row over R.
  CLIFFLESS_DEVICE void run() const {
    Warp::synchronize();
    const Word top_limb = Warp::load(rows_ + layout_.carries() - 1, own_row());
    // In this order, a block is replaced when no later one needs it.
    CLIFFLESS_ROLLED
    for (int block = layout_.blocks - 1; block >= 0; --block)
      multiply_block(block, 0, block, matrices_);
    Warp::synchronize();
    Warp::for_each_lane([&](Limb row) { settle_quotient(rows_ + row); }, own_row());
    Warp::synchronize();

    const Word carry = carry_of_low_half(top_limb);
    CLIFFLESS_ROLLED
    for (int block = 0; block < layout_.blocks; ++block)
      multiply_block(block, block, layout_.blocks - 1, modulus_matrix(), true);
    Warp::synchronize();
    Warp::for_each_lane([&](Limb row, Limb its_carry) { add_high_halves(rows_ + row, its_carry); },
                        own_row(), carry);
  }

 private:
  static constexpr int halves = 2;  ///< of a tile, with the 16 rows of an MMA each
  static constexpr int step_limbs = 8;
  using Fragment = Array<Word, 4>;

  CLIFFLESS_DEVICE static Word group() { return Warp::lane() / 4; }
  CLIFFLESS_DEVICE static Word member() { return Warp::lane() % 4; }
  [[nodiscard]] CLIFFLESS_DEVICE Limb pitch() const { return layout_.pitch(); }
  [[nodiscard]] CLIFFLESS_DEVICE Word own_row() const { return Warp::lane() * pitch(); }

  /// Where one of an MMA's first eight rows starts. Neighbours are four apart, in different banks.
  [[nodiscard]] CLIFFLESS_DEVICE Word start_of(Word row) const {
    return (row / 2 + row % 2 * 4) * pitch();
  }

  [[nodiscard]] CLIFFLESS_DEVICE const Limb* modulus_matrix() const {
    return matrices_ + Toeplitz::limbs(layout_);
  }

  /// Of the low halves.
  [[nodiscard]] CLIFFLESS_DEVICE Fragment load_rows(int half, int step) const {
    const Word lane = Warp::lane();
    return Warp::load_matrices(rows_ + layout_.low() + step * step_limbs + half * 16 * pitch(),
                               (start_of(lane % 8) + (lane & 8) * pitch()) / 4 + lane / 16);
  }

  /// Replaces a block of each low half by one of its product with a constant, from its blocks
  /// `first` to `last`. Every four limbs get a carry beside them.
  CLIFFLESS_DEVICE void multiply_block(int block, int first, int last, const Limb* matrix,
                                       bool is_of_high_half = false) const {
    const int column = is_of_high_half ? block + layout_.blocks - 1 : block;
    const Word own = group() % 2 * static_cast<Limb>(Toeplitz::plane(layout_) / 4) +
                     group() / 2 * 4 - member() + -Toeplitz::least_distance / 4;
    Array<Array<Fragment, 8>, halves> sums = {};
    CLIFFLESS_ROLLED
    for (int from = first; from <= last; ++from) {
      CLIFFLESS_UNROLLED
      for (int step = 2 * from; step < 2 * from + 2; ++step) {
        const Array<Fragment, halves> left = {load_rows(0, step), load_rows(1, step)};
        CLIFFLESS_UNROLLED
        for (int j = 0; j < 8; j += 2) {
          const Fragment two = Warp::load_vector(matrix + 64 * column - 32 * step + 2 * j, own);
          CLIFFLESS_UNROLLED
          for (int half = 0; half < halves; ++half) {
            Warp::multiply_bytes(sums[half][j], left[half], {two[0], two[1]});
            Warp::multiply_bytes(sums[half][j + 1], left[half], {two[2], two[3]});
          }
        }
      }
    }
    Warp::synchronize();
    CLIFFLESS_UNROLLED
    for (int eighth = 0; eighth < 2 * halves; ++eighth) {
      Fragment limbs;
      Word sum = {};
      CLIFFLESS_UNROLLED
      for (int i = 0; i < 4; ++i) {
        Fragment bytes;
        CLIFFLESS_UNROLLED
        for (int k = 0; k < 4; ++k)
          bytes[k] = sum = sums[eighth / 2][2 * i + k / 2][eighth % 2 * 2 + k % 2] + (sum >> 8);
        limbs[i] = Warp::permute(Warp::permute(bytes[0], bytes[1], 0x40),
                                 Warp::permute(bytes[2], bytes[3], 0x40), 0x5410);
      }
      Limb* rows = rows_ + eighth * 8 * pitch();
      Warp::store_vector(rows + layout_.low() + block * block_limbs,
                         start_of(group()) / 4 + member(), limbs);
      Warp::store(rows + layout_.carries() + 4 * block, start_of(group()) + member(), sum >> 8);
    }
  }

  /// The low halves of t and of q·n add up to a multiple of R, which is therefore the sum of their
  /// top limbs, rounded up.
  [[nodiscard]] CLIFFLESS_DEVICE Word carry_of_low_half(Word top_limb) const {
    const Word own = group() % 2 * static_cast<Limb>(Toeplitz::plane(layout_) / 2) + group() / 2 -
                     2 * member() + (-Toeplitz::least_distance - 4) / 2;
    Array<Fragment, halves> sums = {};
    CLIFFLESS_UNROLLED_TWICE
    for (int step = 0; step < 2 * layout_.blocks; ++step) {
      const Limb* matrix = modulus_matrix() + 64 * (layout_.blocks - 1) - 32 * step;
      const Array<Word, 2> right = Warp::load_pair(matrix, own);
      CLIFFLESS_UNROLLED
      for (int half = 0; half < halves; ++half)
        Warp::multiply_bytes(sums[half], load_rows(half, step), right);
    }
    CLIFFLESS_UNROLLED
    for (int i = 0; i < 4 * halves; ++i) {
      Warp::store_if(member() < 2, rows_ + layout_.carries() + i / 2 * 8 * pitch() + i % 2,
                     start_of(group()) + 2 * member(), sums[i / 4][i % 4]);
    }
    Warp::synchronize();
    const Fragment columns = Warp::load_vector(rows_ + layout_.carries(), own_row() / 4);
    Wide<Word> sum = {top_limb, Word{}};
    CLIFFLESS_UNROLLED
    for (int k = 0; k < 4; ++k) sum = Warp::multiply_add(columns[k], Word{} + (1U << 8 * k), sum);
    return sum.high + (sum.low != 0 ? Word{} + 1 : Word{});
  }

  /// A block that multiply_block has left, with its carries added in.
  CLIFFLESS_DEVICE Block settled(const Limb* row, int block, Limb& carry) const {
    const Array<Limb, 4> carries = OneThread::load_vector(row + layout_.carries(), block);
    Block x = load_block(row + layout_.low() + block * block_limbs);
    CarryChain chain;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i)
      x[i] = chain.add(x[i], i == 0 ? carry : (i % 4 == 0 ? carries[i / 4 - 1] : 0));
    carry = chain.add(carries[3], 0);
    return x;
  }

  CLIFFLESS_DEVICE void settle_quotient(Limb* row) const {
    Limb carry = 0;
    CLIFFLESS_ROLLED
    for (int block = 0; block < layout_.blocks; ++block)
      store_block(row + layout_.low() + block * block_limbs, settled(row, block, carry));
  }

  /// The sum is below R + n, so if it overflows, taking n off once will do.
  CLIFFLESS_DEVICE void add_high_halves(Limb* row, Limb carry) const {
    Limb overflow = 0;
    CLIFFLESS_ROLLED
    for (int block = 0; block < layout_.blocks; ++block) {
      Block x = settled(row, block, carry);
      overflow = add_to_block(x, load_block(row + block * block_limbs), overflow);
      store_block(row + block * block_limbs, x);
    }
    carry = overflow += carry;
    CLIFFLESS_ROLLED
    for (int first = 0; first < layout_.limbs(); first += block_limbs) {
      Block x = load_block(modulus_ + first);
      CLIFFLESS_UNROLLED
      for (int i = 0; i < block_limbs; ++i) x[i] = ~x[i] & mask_of(overflow);
      carry = add_to_block(x, load_block(row + first), carry);
      store_block(row + first, x);
    }
  }

  Limb* rows_;
  RowLayout layout_;
  const Limb* matrices_;
  const Limb* modulus_;
};

}  // namespace cliffless::modular
