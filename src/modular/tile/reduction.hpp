// Montgomery's reduction of a tile, on tensor cores.
//
// Dividing by R is linear: a low half over R is congruent to the sum of its bytes, each times the
// constant 2^(8k)/R mod n. For the rows of a tile that is one product of byte matrices, in which
// every element of an MMA does useful work. The sum is 16 bits too long, so each lane then clears
// one more limb in the usual way, and a tile's radix is R·2³².
//
// Column 2t + e of the jth of eight MMAs is byte 16t + 2j + e of a block, which gives each lane
// four whole limbs of a row.
#pragma once

#include "modular/tile/row.hpp"
#include "modular/warp_limbs.hpp"

namespace cliffless::modular {

/// The sums of two neighbouring columns then fit one word, and the matrix in shared memory.
inline constexpr int most_tile_limbs = 64;

/// The matrix of those constants, as the fragments that lanes load; and then the modulus.
struct ReductionMatrix {
  static constexpr int modulus_at(RowLayout layout) { return 4 * layout.limbs() * layout.limbs(); }
  static constexpr int limbs(RowLayout layout) { return modulus_at(layout) + layout.limbs(); }

  /// `constants` has one for each byte of a low half, and then the modulus.
  static constexpr Limb limb_at(int index, RowLayout layout, const Limb* constants) {
    if (index >= modulus_at(layout)) return constants[index];
    const int steps = 2 * layout.blocks;
    const int word = index % 4, lane = index / 4 % lanes, pair = index / (4 * lanes) % 4;
    const int step = index / (16 * lanes) % steps, block = index / (16 * lanes) / steps;
    const int byte = 64 * block + lane / 8 * 16 + 4 * pair + word / 2 * 2 + lane / 4 % 2;
    const int first = 32 * step + word % 2 * 16 + lane % 4 * 4;
    Limb limb = 0;
    for (int k = 0; k < 4; ++k)
      limb |= (constants[(first + k) * layout.limbs() + byte / 4] >> byte % 4 * 8 & 0xFF) << 8 * k;
    return limb;
  }
};

template <class Warp, int blocks>
class TileReduction {
  using Word = typename Warp::Word;

 public:
  /// The modulus is odd.
  CLIFFLESS_DEVICE TileReduction(Limb* rows, const Limb* matrix, Limb negated_inverse)
      : rows_(rows), matrix_(matrix), negated_inverse_(negated_inverse) {}

  /// Leaves in each high half a number that is congruent to the whole row over the radix. It is
  /// below 2⁻³² of the high half, plus a little over the modulus.
  CLIFFLESS_DEVICE void run() const {
    typename Warp::template ForEachLane<Clearing> clearing = {};
    CLIFFLESS_ROLLED
    for (int block = 0; block < blocks; ++block) {
      Warp::synchronize();
      multiply_block(block);
      Warp::synchronize();
      Warp::for_each_lane(
          [&](Limb lane) { add_block(row(lane), block, Warp::own(clearing, lane)); }, Warp::lane());
    }
    Warp::for_each_lane([&](Limb lane) { finish(row(lane), Warp::own(clearing, lane)); },
                        Warp::lane());
  }

 private:
  static constexpr RowLayout layout() { return {blocks}; }
  static constexpr int halves = 2;  ///< of a tile, with the 16 rows of an MMA each
  using Fragment = Array<Word, 4>;

  /// What a lane takes from one block to the next.
  struct Clearing {
    Limb quotient;
    Limb carry;          ///< of the tensor cores' sums and the high half
    Limb product_carry;  ///< of that and the quotient times the modulus
    Array<Limb, 3> unwritten;
  };

  [[nodiscard]] CLIFFLESS_DEVICE Limb pitch() const { return layout().pitch(); }
  [[nodiscard]] CLIFFLESS_DEVICE Limb* row(Limb lane) const { return rows_ + lane * pitch(); }
  [[nodiscard]] CLIFFLESS_DEVICE const Limb* modulus() const {
    return matrix_ + ReductionMatrix::modulus_at(layout());
  }

  /// Where one of an MMA's first eight rows starts. Neighbours are four apart, in different banks.
  [[nodiscard]] CLIFFLESS_DEVICE Word start_of(Word index) const {
    return (index / 2 + index % 2 * 4) * pitch();
  }

  /// Stages one block of each row's sum, with a carry for every four limbs.
  CLIFFLESS_DEVICE void multiply_block(int block) const {
    const Word lane = Warp::lane();
    const Word own_line = (start_of(lane % 8) + (lane & 8) * pitch()) / 4 + lane / 16;
    const Limb* low = rows_ + layout().low();
    const Limb* fragments = matrix_ + block * blocks * 32 * lanes;
    Array<Array<Fragment, 8>, halves> sums = {};
    CLIFFLESS_UNROLLED
    for (int step = 0; step < 2 * blocks; ++step, low += 8) {
      const Array<Fragment, halves> left = {Warp::load_matrices(low, own_line),
                                            Warp::load_matrices(low + 16 * pitch(), own_line)};
      CLIFFLESS_UNROLLED
      for (int j = 0; j < 8; j += 2, fragments += 4 * lanes) {
        const Fragment two = Warp::load_vector(fragments, lane);
        CLIFFLESS_UNROLLED
        for (int half = 0; half < halves; ++half) {
          Warp::multiply_bytes(sums[half][j], left[half], {two[0], two[1]});
          Warp::multiply_bytes(sums[half][j + 1], left[half], {two[2], two[3]});
        }
      }
    }

    CLIFFLESS_UNROLLED
    for (int eighth = 0; eighth < 2 * halves; ++eighth) {
      Word sum = {};
      const auto next_16_bits = [&](int j) {
        const Fragment& columns = sums[eighth / 2][j];
        return sum = columns[eighth % 2 * 2] + (columns[eighth % 2 * 2 + 1] << 8) + (sum >> 16);
      };
      Fragment limbs;
      CLIFFLESS_UNROLLED
      for (int i = 0; i < 4; ++i) {
        const Word lower = next_16_bits(2 * i);
        limbs[i] = Warp::permute(lower, next_16_bits(2 * i + 1), 0x5410);
      }
      Limb* rows = rows_ + eighth * 8 * pitch();
      Warp::store_vector(rows, start_of(lane / 4) / 4 + lane % 4, limbs);
      Warp::store(rows + RowLayout::carries, start_of(lane / 4) + lane % 4, sum >> 16);
    }
  }

  /// Adds the staged block, the high half's and that of the multiple of the modulus which clears
  /// the lowest limb. The sum goes one limb down, so its first vector falls on the spent carries.
  CLIFFLESS_DEVICE void add_block(Limb* row, int block, Clearing& state) const {
    Limb* high = row + RowLayout::high + block * block_limbs;
    const Array<Limb, 4> carries = OneThread::load_vector(row + RowLayout::carries, 0);
    Block x = load_block(row);
    CarryChain chain;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) {
      const Limb carried = i < 4 ? state.carry : carries[i / 4 - 1];
      x[i] = chain.add(x[i], i % 4 == 0 ? carried : 0);
    }
    state.carry = chain.add(carries[3], 0);
    state.carry += add_to_block(x, load_block(high), 0);
    if (block == 0) state.quotient = x[0] * negated_inverse_;
    state.product_carry = add_multiple(x, load_block(modulus() + block * block_limbs),
                                       state.quotient, state.product_carry);

    Block shifted;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < block_limbs; ++i) shifted[i] = i < 3 ? state.unwritten[i] : x[i - 3];
    store_block(high - 4, shifted);
    state.unwritten = {x[13], x[14], x[15]};
  }

  /// Only a modulus whose top bits are all ones lets the result overflow.
  CLIFFLESS_DEVICE void finish(Limb* row, const Clearing& state) const {
    Limb* high = row + RowLayout::high;
    const Limb top = state.carry + state.product_carry;
    OneThread::store_vector(high + layout().limbs() - 4, 0,
                            {state.unwritten[0], state.unwritten[1], state.unwritten[2], top});
    if (modulus()[layout().limbs() - 1] < 0xFFFE0000) return;
    const Limb overflow = top < state.carry ? 1 : 0;
    Limb carry = overflow;
    CLIFFLESS_ROLLED
    for (int first = 0; first < layout().limbs(); first += block_limbs) {
      Block x = load_block(modulus() + first);
      CLIFFLESS_UNROLLED
      for (int i = 0; i < block_limbs; ++i) x[i] = ~x[i] & mask_of(overflow);
      carry = add_to_block(x, load_block(high + first), carry);
      store_block(high + first, x);
    }
  }

  Limb* rows_;
  const Limb* matrix_;
  Limb negated_inverse_;
};

}  // namespace cliffless::modular
