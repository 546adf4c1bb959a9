// Products of long numbers on a warp's tensor cores, which multiply matrices of bytes.
//
// Column p of x·y is the sum of y[p − k]·x[k] over bytes k. Split p into r + s, and that is a
// product of matrices: element (r, s) is the sum of y[r − k]·x[s + k]. With 16 values of r and 8 of
// s, a tile holds 128 columns, and one instruction adds a step of 32 values of k to it. Row g + 8h
// is r = 4g + h, and column 2t + e is s = 32t + 2e, which gives each lane the four columns of one
// limb. The matrices are never built: a lane loads its fragments from shared memory, where each
// factor lies twice, with its bytes shifted for the two values of h or e.
//
// Indices wrap around, so a product is modulo R − 1, where R = 2^(32·limbs): its high half falls on
// its low one. Masking what has wrapped gives the low half alone.
#pragma once

#include "modular/warp_limbs.hpp"

namespace cliffless::modular {

/// The limbs of shared memory that a factor takes: as y, as x, and as x for the low half alone.
CLIFFLESS_HOST_DEVICE constexpr int left_buffer_limbs(int limbs) {
  return 2 * round_up(limbs, lanes);
}
CLIFFLESS_HOST_DEVICE constexpr int right_buffer_limbs(int limbs) {
  return left_buffer_limbs(limbs) + 2 * lanes;
}
CLIFFLESS_HOST_DEVICE constexpr int low_buffer_limbs(int limbs) {
  return right_buffer_limbs(limbs) + lanes;
}

/// `limbs` is a multiple of 8.
template <class Warp, int limbs>
class ByteProducts {
  using Limbs = WarpLimbs<Warp, limbs>;
  using Word = typename Warp::Word;
  using Number = typename Limbs::Number;
  static constexpr int tiles = Limbs::tiles;
  static constexpr int steps = limbs / 8;

 public:
  using Columns = Array<Array<Word, 4>, tiles>;

  /// A lane's fragment of y in one step, whose k are 29 − 32·step down to −2 − 32·step.
  using Left = Array<Word, 4>;

  /// Its fragment of x, which depends only on the offset 4·tile − step.
  using Right = Array<Word, 2>;

  CLIFFLESS_DEVICE static void write_left(Limb* buffer, const Number& y) {
    const Number below = Limbs::template below<true>(y);
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      Warp::store_pair(buffer + 2 * tile * lanes, Limbs::own_limb(),
                       {Warp::permute(below[tile], y[tile], 0x3456), reversed(y[tile])});
    }
  }

  CLIFFLESS_DEVICE static Number read_left(const Limb* buffer) {
    Number y;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile)
      y[tile] = reversed(Warp::load(buffer + 2 * tile * lanes + 1, 2 * Limbs::own_limb()));
    return y;
  }

  CLIFFLESS_DEVICE static Left load_left(const Limb* buffer, int step) {
    const auto load = [&](Limb half) {
      const Word limb = group() + 8 - 2 * member() - half;  // plus 8, to keep it positive
      return step > 0 ? Warp::load_pair(buffer + 16 * (step - 1), limb)
                      : Warp::load_pair(buffer, (limb + limbs - 8) % limbs);
    };
    const Array<Word, 2> first = load(0);
    const Array<Word, 2> second = load(1);
    return {first[0], first[1], second[0], second[1]};
  }

  /// Only step 0 has bytes that wrapped.
  CLIFFLESS_DEVICE static Left unwrapped(Left left, int step) {
    CLIFFLESS_UNROLLED
    for (int i = 0; step == 0 && i < 4; ++i) {
      const Word zero_at = 2 * member() + static_cast<Limb>(i / 2);
      const Limb lowest = i % 2 == 0 ? 0xFFFFFF : ~0U;
      const Word at_edge = group() == zero_at ? Word{} + lowest : Word{};
      left[i] &= group() > zero_at ? ~Word{} : at_edge;
    }
    return left;
  }

  CLIFFLESS_DEVICE static void write_right(Limb* buffer, const Number& x) {
    write_copies<true>(buffer, x);
  }

  /// Before its first use. Zeros before each copy stand in for masks.
  CLIFFLESS_DEVICE static void clear_low(Limb* buffer) {
    CLIFFLESS_UNROLLED
    for (int first = 0; first < low_buffer_limbs(limbs); first += lanes)
      Warp::store(buffer + first, Warp::lane(), Word{});
  }

  CLIFFLESS_DEVICE static void write_low(Limb* buffer, const Number& x) {
    write_copies<false>(buffer + lanes, x);
  }

  /// The low half of x·y, where `y(step)` is unwrapped and x was written by write_low.
  template <class LeftAt>
  CLIFFLESS_DEVICE static Columns low_half(const LeftAt& y, const Limb* x) {
    Columns low = {};
    for_each_block(y, [&](int tile, int step, const Left& left) {
      const int offset = 4 * tile - step;
      if (offset < -3) return;
      const Word pair = own_copy() + group() / 2 * 4 + member();
      Warp::multiply_bytes(low[tile], left, Warp::load_pair(x + lanes + 8 * offset, pair));
    });
    return low;
  }

  /// Adds x·y modulo R − 1.
  template <class LeftAt>
  CLIFFLESS_DEVICE static void add_cyclic(Columns& sums, const LeftAt& y, const Limb* x) {
    for_each_block(y, [&](int tile, int step, const Left& left) {
      Warp::multiply_bytes(sums[tile], left, load_right(x, 4 * tile - step));
    });
  }

  struct Product {
    Columns low, cyclic;
  };

  /// Blocks in which nothing has wrapped count for both, and are multiplied once. They come first.
  CLIFFLESS_DEVICE static Product low_and_cyclic(const Limb* y, const Limb* x) {
    const auto left_at = [&](int step) { return load_left(y, step); };
    Product product = {};
    for_each_block(left_at, [&](int tile, int step, const Left& left) {
      const int offset = 4 * tile - step;
      const Right right = load_right(x, offset);
      Warp::multiply_bytes(product.cyclic[tile], left, right);
      if (step > 0 && offset > 0)
        product.low[tile] = product.cyclic[tile];
      else if (offset >= -3)
        Warp::multiply_bytes(product.low[tile], unwrapped(left, step), unwrapped(right, offset));
    });
    return product;
  }

  /// More than the high parts that limbs_of gives.
  template <int products>
  static constexpr Limb most_carried = 1024 * limbs * products;

  /// Each limb, with what it carries to the next. The columns are sums of this many `products`.
  template <int products>
  CLIFFLESS_DEVICE static Wide<Number> limbs_of(const Columns& columns) {
    constexpr bool pairs_fit = 255ULL * 255 * 4 * limbs * products * 257 >> limb_bits == 0;
    const auto add = [](Wide<Word> sum, Word term, int shift) {
      return Warp::multiply_add(term, Word{} + (1U << shift), sum);
    };
    Wide<Number> result;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const auto& [first, third, second, fourth] = columns[tile].values;
      const Wide<Word> limb =
          pairs_fit ? add({first + (second << 8), Word{}}, third + (fourth << 8), 16)
                    : add(add(add({first, Word{}}, second, 8), third, 16), fourth, 24);
      result.low[tile] = limb.low;
      result.high[tile] = limb.high;
    }
    return result;
  }

 private:
  /// From x to its copy that is shifted up by two bytes. A tile between them is for clear_low's
  /// zeros, and the 16 puts them in different banks.
  static constexpr int shifted_copy = (tiles + 1) * lanes + 16;

  CLIFFLESS_DEVICE static Word group() { return Warp::lane() / 4; }
  CLIFFLESS_DEVICE static Word member() { return Warp::lane() % 4; }
  CLIFFLESS_DEVICE static Word reversed(Word limb) { return Warp::permute(limb, limb, 0x0123); }

  /// In pairs of limbs, where the lane's copy of x starts.
  CLIFFLESS_DEVICE static Word own_copy() {
    return (1 - group() % 2) * static_cast<Limb>(shifted_copy / 2);
  }

  template <bool wraps>
  CLIFFLESS_DEVICE static void write_copies(Limb* buffer, const Number& x) {
    const Word half = 2 * Limbs::own_limb() + 1;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      Limb* shifted = buffer + shifted_copy + tile * lanes;
      Warp::store(buffer + tile * lanes, Limbs::own_limb(), x[tile]);
      Warp::store_half(shifted, half, x[tile]);
      if (wraps && tile == tiles - 1) {
        const Word next = half + (2 * lanes * (tiles - 1) + 1);
        Warp::store_half(buffer + shifted_copy, Limbs::has_top_limb() ? Word{} : next,
                         x[tile] >> 16);
      } else {
        Warp::store_half(shifted, half + 1, x[tile] >> 16);
      }
    }
  }

  CLIFFLESS_DEVICE static Right load_right(const Limb* x, int offset) {
    const int wrapped = (offset + steps) % steps;
    const Word pair = own_copy() + member();
    if (wrapped + 3 < steps) return Warp::load_pair(x + 8 * wrapped, pair + group() / 2 * 4);
    return Warp::load_pair(x, pair + (group() / 2 + static_cast<Limb>(wrapped)) % steps * 4);
  }

  CLIFFLESS_DEVICE static Right unwrapped(const Right& right, int offset) {
    if (offset > 0) return right;
    // The shifted copy starts with two bytes from the top.
    const Word first_lane = Word{} + static_cast<Limb>(-8 * offset);
    const Word kept = Warp::lane() >= first_lane ? ~Word{} : Word{};
    return {right[0] & (Warp::lane() == first_lane ? Word{} + 0xFFFF0000 : kept), right[1] & kept};
  }

  /// Step 0, the one that wraps, comes last.
  template <class LeftAt, class Visit>
  CLIFFLESS_DEVICE static void for_each_block(const LeftAt& y, const Visit& visit) {
    CLIFFLESS_UNROLLED
    for (int step = 1; step <= steps; ++step) {
      if (tiles > 4 && step % 8 == 0) hold_back_loads();
      const Left left = y(step % steps);
      CLIFFLESS_UNROLLED
      for (int tile = 0; tile < tiles; ++tile) visit(tile, step % steps, left);
    }
  }
};

}  // namespace cliffless::modular
