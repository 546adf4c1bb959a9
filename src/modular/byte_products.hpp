// Products of long numbers on a warp's tensor cores, which multiply matrices of bytes.
//
// Column p of x·y is the sum of x[p − k]·y[k] over bytes k. With p = 8i + j, that is a product of
// matrices: element (i, j) is the sum of x[8i − k]·y[j + k]. A tile of 16×8 so holds 128 columns,
// or 32 limbs, and one instruction adds a step of 32 values of k to it. The factors' matrices are
// never built: a lane loads its share of them from the plain numbers in shared memory.
#pragma once

#include "modular/words.hpp"
#include "support/arithmetic.hpp"

#ifndef APART
#define APART 192
#endif
namespace cliffless::modular {

inline constexpr int lanes = 32;

/// The zeros that must lie before and after a factor in memory, in limbs.
inline constexpr int factor_margin = 16;

/// `limbs` is a multiple of 8.
template <class Warp, int limbs>
class ByteProducts {
 public:
  using Word = typename Warp::Word;
  static constexpr int tiles = ceil_div(limbs, lanes);
  static constexpr int steps = limbs / 8;

  /// Lane 4g + t has columns 2t and 2t + 1 of each tile's rows g and g + 8.
  using Columns = Array<Array<Word, 4>, tiles>;

  /// A lane's share of y for each step s, whose k are 32s − 7 to 32s + 24, from the highest down.
  using Right = Array<Array<Word, 2>, steps + 1>;

  CLIFFLESS_DEVICE static Right load_right(const Limb* y) {
    const Word first_byte = group() + 25 - 8 * member();  // plus 8, so that it is never negative
    const Word backwards = 0x0123 + 0x1111 * (first_byte % 4);
    Right right;
    CLIFFLESS_UNROLLED
    for (int step = 0; step <= steps; ++step) {
      const Word low = Warp::load(y + 8 * step - 2, first_byte / 4);
      const Word middle = Warp::load(y + 8 * step - 1, first_byte / 4);
      const Word high = Warp::load(y + 8 * step, first_byte / 4);
      right[step] = {Warp::permute(middle, high, backwards), Warp::permute(low, middle, backwards)};
    }
    return right;
  }

  /// The columns of x·y below R = 2^(32·limbs).
  CLIFFLESS_DEVICE static Columns low_half(const Limb* x, const Right& y) {
    Columns low = {};
    for_each_left<false>(x, 4 * tiles - 4, [&](int offset, const Left& left) {
      add_tiles(low, left, y, -offset, steps - 1);
    });
    return low;
  }

  /// Those, and the columns from R up.
  CLIFFLESS_DEVICE static Wide<Columns> both_halves(const Limb* x, const Right& y) {
    Wide<Columns> product = {};
    for_each_left<false>(x, steps, [&](int offset, const Left& left) {
      add_tiles(product.low, left, y, -offset, steps - 1);
      add_tiles(product.high, left, y, steps - offset, steps);
    });
    return product;
  }

  /// Adds x·y modulo R − 1, in which the high half falls on the low one.
  CLIFFLESS_DEVICE static void add_cyclic(Columns& sums, const Limb* x, Right y) {
    CLIFFLESS_UNROLLED
    for (int half = 0; half < 2; ++half) y[0][half] |= y[steps][half];
    for_each_left<true>(x, steps - 1, [&](int offset, const Left& left) {
      CLIFFLESS_UNROLLED
      for (int tile = 0; tile < tiles; ++tile)
        Warp::multiply_bytes(sums[tile], left, y[(4 * tile - offset + steps) % steps]);
    });
  }

  /// Which of a tile's limbs a lane gets from limbs_of().
  CLIFFLESS_DEVICE static Word limb_of(Word lane) { return lane / 2 + lane % 2 * 16; }
  CLIFFLESS_DEVICE static Word lane_of(Word limb) { return limb % 16 * 2 + limb / 16; }

  /// Gathers four columns into each limb, with what it carries to the next. The columns come from
  /// this many `products`.
  template <int products>
  CLIFFLESS_DEVICE static Array<Wide<Word>, tiles> limbs_of(const Columns& columns) {
    constexpr bool pairs_fit = 255ULL * 255 * 4 * limbs * products * 257 >> limb_bits == 0;
    // Two neighbouring lanes have a half each of two limbs, and swap halves to have one each.
    const auto is_odd = Warp::lane() % 2 != 0;
    const auto regroup = [&](Word upper_row, Word lower_row) {
      const Word other = Warp::swap_neighbours(is_odd ? upper_row : lower_row);
      return Wide<Word>{is_odd ? other : upper_row, is_odd ? lower_row : other};
    };
    const auto add = [](Wide<Word> sum, Word term, int shift) {
      return Warp::multiply_add(term, Word{} + (1U << shift), sum);
    };
    Array<Wide<Word>, tiles> result;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const Array<Word, 4>& own = columns[tile];
      if constexpr (pairs_fit) {
        const Wide<Word> pairs = regroup(own[0] + (own[1] << 8), own[2] + (own[3] << 8));
        result[tile] = add({pairs.low, Word{}}, pairs.high, 16);
      } else {
        const Wide<Word> even = regroup(own[0], own[2]);
        const Wide<Word> odd = regroup(own[1], own[3]);
        result[tile] = add(add(add({even.low, Word{}}, odd.low, 8), even.high, 16), odd.high, 24);
      }
    }
    return result;
  }

 private:
  /// A lane's share of x where 4·tile − step is some offset.
  using Left = Array<Word, 4>;

  CLIFFLESS_DEVICE static Word group() { return Warp::lane() / 4; }
  CLIFFLESS_DEVICE static Word member() { return Warp::lane() % 4; }

  /// The longest numbers have no registers to spare, and wait for the tensor cores anyway.
  CLIFFLESS_DEVICE static Word apart(Word word) { return limbs <= APART ? Warp::disguised(word) : word; }

  /// Rows g + 8 are two steps ahead of rows g, so each offset needs only two new limbs.
  ///
  /// The four must lie in consecutive registers. If the compiler sees that a limb is wanted in two
  /// places, or that two could be loaded as a pair, it copies all four for every instruction.
  template <bool is_cyclic, class Visit>
  CLIFFLESS_DEVICE static void for_each_left(const Limb* x, int last, const Visit& visit) {
    const auto load = [&](int offset, int half) {
      const Word pair = 2 * (group() + member());
      const Word index = half == 0 ? pair : apart(pair);
      if (!is_cyclic) {
        return offset < -1 || offset > steps ? Word{}
                                             : Warp::load(x + 8 * offset - 6 + half, index);
      }
      const int wrapped = offset % steps;
      if (wrapped > 0 && wrapped < steps - 1) return Warp::load(x + 8 * wrapped - 6 + half, index);
      return Warp::load(x + half, (index + static_cast<Limb>(limbs + 8 * wrapped - 6)) % limbs);
    };
    CLIFFLESS_UNROLLED
    for (int offset = is_cyclic ? 0 : -3; offset <= last; ++offset)
      visit(offset, Left{load(offset, 0), apart(load(offset + 2, 0)), load(offset, 1),
                         apart(load(offset + 2, 1))});
  }

  /// `first_step` is that of tile 0.
  CLIFFLESS_DEVICE static void add_tiles(Columns& sums, const Left& left, const Right& y,
                                         int first_step, int last_step) {
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const int step = first_step + 4 * tile;
      if (step >= 0 && step <= last_step) Warp::multiply_bytes(sums[tile], left, y[step]);
    }
  }
};

}  // namespace cliffless::modular
