// A tile as the ring that power() climbs in. Its 32 items stay in step.
#pragma once

#include "modular/powers.hpp"
#include "modular/tile/reduction.hpp"
#include "modular/tile/row_products.hpp"

namespace cliffless::modular {

/// What the tiles need of their modulus: numbers as long as a row's.
struct TileConstants {
  Limb* memory;
  int limbs;

  /// One for each byte of a low half, and the modulus, as ReductionMatrix wants them.
  [[nodiscard]] constexpr int bytes() const { return 4 * limbs; }
  [[nodiscard]] constexpr Limb* number(int index) const { return memory + index * limbs; }
  /// What radix_slot and first_power_slot hold.
  [[nodiscard]] constexpr Limb* of_slot(int slot) const { return number(bytes() + 1 + slot); }
  [[nodiscard]] constexpr int count() const { return bytes() + 3; }

  /// The ring has these limbs, and has been prepared.
  template <class Ring>
  CLIFFLESS_DEVICE void compute(const Ring& ring, int index) const {
    typename Ring::Number x = ring.modulus();
    if (index < bytes()) {
      x = ring.value_of(
          ring.add(Ring::low_bits(Ring::complement({}), 8 * index), Ring::small(1)).value);
    } else if (index > bytes()) {
      const Limb radices = number(index) == of_slot(radix_slot) ? 2 : 1;
      x = ring.value_of(power_of_two(ring, ShortExponent{radices * (limbs + 1) * limb_bits}));
    }
    Ring::store(number(index), limbs, x);
  }
};

/// The slots of 32 items are too large for shared memory, so they lie in device memory, with the
/// lanes' vectors side by side. The last is for a power that was found in secret.
constexpr int tile_slots(int window) { return slots_for(window, false) + 1; }

template <class Warp>
struct TileDigits {
  typename Warp::Word values;

  CLIFFLESS_DEVICE bool operator!=(Limb digit) const { return Warp::any(values != digit); }
};

/// They all count as long as the longest.
template <class Warp>
struct TileExponents {
  const Limb* first;
  std::int64_t stride;
  typename Warp::Word items;
  int count;

  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const {
    const auto lengths = Warp::map([&](Limb item) -> Limb { return of(item).bit_length(); }, items);
    Limb longest = 0;
    CLIFFLESS_ROLLED
    for (Limb bit = 1 << 15; bit > 0; bit /= 2)
      longest |= Warp::any(lengths >= (longest | bit)) ? bit : 0;
    return static_cast<int>(longest);
  }

  [[nodiscard]] CLIFFLESS_DEVICE TileDigits<Warp> bits(int from, int width) const {
    return {Warp::map([&](Limb item) { return of(item).bits(from, width); }, items)};
  }

  [[nodiscard]] CLIFFLESS_DEVICE Natural of(Limb item) const {
    return {first + item * stride, count};
  }
};

template <class Warp, int blocks>
class TileRing {
  static constexpr int length = blocks * block_limbs;
  using Word = typename Warp::Word;

 public:
  using ThreadGroup = OneThread;

  /// For each lane the number in a slot, or else the last product, which is in the rows.
  struct Number {
    Word slot;
    bool is_in_rows;
  };

  struct Place {
    typename Warp::Memory rows, matrix;
    Limb negated_inverse;
    Limb* slots;

    /// From its high half on.
    [[nodiscard]] CLIFFLESS_DEVICE Limb* row(Limb lane) const {
      return Warp::limbs_in(rows) + RowLayout::high + lane * RowLayout{blocks}.pitch();
    }
    [[nodiscard]] CLIFFLESS_DEVICE Limb* slot(Limb lane, Limb index) const {
      return OneThread::as_global(slots) + index * length * lanes + 4 * lane;
    }
  };

  CLIFFLESS_DEVICE TileRing(const Place& place, TileConstants constants) : place_(place) {
    for_each_block([&](Limb lane, int first) {
      for (const int slot : {radix_slot, first_power_slot})
        store_block(in_slot(lane, slot, first), load_block(constants.of_slot(slot) + first), lanes);
    });
  }

  CLIFFLESS_DEVICE void keep(int slot, const Number& x) const {
    bring(x);
    for_each_block([&](Limb lane, int first) {
      store_block(in_slot(lane, slot, first), load_block(place_.row(lane) + first), lanes);
    });
  }

  [[nodiscard]] CLIFFLESS_DEVICE static Number kept(int slot) {
    return {Word{} + static_cast<Limb>(slot), false};
  }

  /// y is in a slot.
  CLIFFLESS_DEVICE Number multiply(const Number& x, const Number& y) const {
    bring(x);
    multiply_rows(place_, y.slot);
    reduce(place_);
    return in_rows();
  }

  [[nodiscard]] CLIFFLESS_DEVICE auto ladder() const {
    return [this](const Number& x, int squarings, bool multiplies, const auto& factor) {
      bring(x);
      CLIFFLESS_ROLLED
      for (int i = 0; i < squarings; ++i) {
        Warp::for_each_lane([&](Limb lane) { square_row<blocks>(place_.row(lane)); }, Warp::lane());
        reduce(place_);
      }
      return multiplies ? multiply(in_rows(), factor()) : in_rows();
    };
  }

  friend CLIFFLESS_DEVICE Number kept_power(const TileRing& ring, const TileDigits<Warp>& digits,
                                            int window, bool is_secret) {
    if (!is_secret) return {digits.values + first_power_slot, false};
    const int found_slot = tile_slots(window) - 1;
    const auto find = [&](Limb lane, int first, Limb digit) {
      Block found = {};
      CLIFFLESS_UNROLLED_TWICE
      for (int i = 0; i < 1 << window; ++i) {
        const Block power = load_block(ring.in_slot(lane, first_power_slot + i, first), lanes);
        CLIFFLESS_UNROLLED
        for (int j = 0; j < block_limbs; ++j) found[j] |= power[j] & mask_if_equal(digit, i);
      }
      store_block(ring.in_slot(lane, found_slot, first), found, lanes);
    };
    ring.for_each_block(find, digits.values);
    return kept(found_slot);
  }

  /// `number_of(item)` has `limbs` limbs. By Horner's rule, each piece of R but the top one is the
  /// low half of a reduction, and a product makes up for that.
  template <class NumberOf>
  [[nodiscard]] CLIFFLESS_DEVICE Number residue_of(const NumberOf& number_of, int limbs,
                                                   Word items) const {
    const auto load = [&](int piece, int to) {
      const auto load_one = [&](Limb lane, int first, Limb item) {
        Block x;
        CLIFFLESS_UNROLLED
        for (int i = 0; i < block_limbs; ++i)
          x[i] = number_of(item).limb(piece * length + first + i);
        store_block(place_.row(lane) + to + first, x);
      };
      for_each_block(load_one, items);
    };
    int piece = std::max(limbs - 1, 0) / length;
    load(piece, 0);
    CLIFFLESS_ROLLED
    while (piece > 0) {
      load(--piece, length);
      reduce(place_);
      multiply(in_rows(), kept(radix_slot));
    }
    return multiply(in_rows(), kept(radix_slot));
  }

  /// Calls `take(item, value)` for each lane, with the least number that has this residue.
  template <class Take>
  CLIFFLESS_DEVICE void take_values(const Number& residue, const Take& take, Word items) const {
    bring(residue);
    for_each_block([&](Limb lane, int first) {
      store_block(place_.row(lane) + length + first, load_block(place_.row(lane) + first));
      store_block(place_.row(lane) + first, {});
    });
    reduce(place_);
    // That is below twice the modulus. The low half gets the difference.
    const Limb* modulus = Warp::limbs_in(place_.matrix) + ReductionMatrix::modulus_at({blocks});
    const auto finish = [&](Limb lane, Limb item) {
      Limb* x = place_.row(lane);
      std::int64_t difference = 0;
      CLIFFLESS_ROLLED
      for (int i = 0; i < length; ++i, difference >>= limb_bits)
        x[length + i] = static_cast<Limb>(difference += std::int64_t{x[i]} - modulus[i]);
      const auto is_below = static_cast<Limb>(difference);
      CLIFFLESS_ROLLED
      for (int i = 0; i < length; ++i) x[i] = (x[i] & is_below) | (x[length + i] & ~is_below);
      take(item, Natural{x, length});
    };
    Warp::for_each_lane(finish, Warp::lane(), items);
  }

 private:
  CLIFFLESS_DEVICE static Number in_rows() { return {Word{}, true}; }

  [[nodiscard]] CLIFFLESS_DEVICE Limb* in_slot(Limb lane, Limb slot, int first) const {
    return place_.slot(lane, slot) + first * lanes;
  }

  /// Calls `visit` with a lane, the first limb of a block, and the lane's `words`.
  template <class Visit, class... Words>
  CLIFFLESS_DEVICE void for_each_block(const Visit& visit, Words... words) const {
    CLIFFLESS_ROLLED
    for (int first = 0; first < length; first += block_limbs) {
      Warp::for_each_lane([&](Limb lane, auto... its) { visit(lane, first, its...); }, Warp::lane(),
                          words...);
    }
  }

  CLIFFLESS_DEVICE void bring(const Number& x) const {
    if (x.is_in_rows) return;
    const auto copy = [&](Limb lane, int first, Limb slot) {
      store_block(place_.row(lane) + first, load_block(in_slot(lane, slot, first), lanes));
    };
    for_each_block(copy, x.slot);
  }

  CLIFFLESS_OUT_OF_LINE static void multiply_rows(Place place, Word slots) {
    const auto multiply_one = [&](Limb lane, Limb slot) {
      multiply_row<blocks>(place.row(lane), place.slot(lane, slot), lanes);
    };
    Warp::for_each_lane(multiply_one, Warp::lane(), slots);
  }

  CLIFFLESS_OUT_OF_LINE static void reduce(Place place) {
    TileReduction<Warp, blocks>(Warp::limbs_in(place.rows), Warp::limbs_in(place.matrix),
                                place.negated_inverse)
        .run();
  }

  Place place_;
};

}  // namespace cliffless::modular
