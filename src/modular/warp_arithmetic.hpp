// Numbers that a warp holds together, and multiplies on tensor cores.
#pragma once

#include <type_traits>

#include "modular/byte_products.hpp"
#include "modular/warp_carries.hpp"

namespace cliffless::modular {

/// The limbs of shared memory that a warp needs, with this many slots for numbers that it keeps.
CLIFFLESS_HOST_DEVICE constexpr int warp_memory_limbs(int limbs, int slots) {
  return 3 * left_room(limbs) + right_room(limbs) + low_room(limbs) +
         slots * round_up(limbs, lanes);
}

/// See Residues for what an arithmetic offers.
template <class Warp, int limb_count>
class WarpArithmetic {
  using Limbs = WarpLimbs<Warp, limb_count>;
  using Products = ByteProducts<Warp, limb_count>;
  using Carries = WarpCarries<Warp, limb_count>;
  using Word = typename Warp::Word;

 public:
  using Team = Warp;
  using Number = typename Limbs::Number;
  static constexpr int limbs = limb_count;
  static constexpr int words = Limbs::tiles;
  static constexpr int inverse_bits = limbs * limb_bits;

  /// `memory` has warp_memory_limbs().
  CLIFFLESS_DEVICE WarpArithmetic(Limb* memory, bool is_secret) : place_{memory, is_secret} {
    Products::clear_low(place_.at(low_at));
  }

  CLIFFLESS_DEVICE static Word position(int word) {
    return Limbs::own_limb() + static_cast<Limb>(word * lanes);
  }

  CLIFFLESS_DEVICE void keep(int slot, const Number& x) const {
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i)
      Warp::store(place_.at(slots_at + (slot * words + i) * lanes), Warp::lane(), x[i]);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number kept(int slot) const {
    Number x;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i)
      x[i] = Warp::load(place_.at(slots_at + (slot * words + i) * lanes), Warp::lane());
    return x;
  }

  CLIFFLESS_DEVICE static Sum<Number> add(const Number& x, const Number& y) {
    return Carries::template settle<TopCarry::returned>(limb_sums(x, y));
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply_low(const Number& x, const Number& y) const {
    return multiply_low(x, y, place_);
  }

  CLIFFLESS_DEVICE void set_modulus(const Number& modulus, const Number& negated_inverse) {
    publish([&] {
      Products::write_left(place_.at(modulus_at), modulus);
      Products::write_left(place_.at(inverse_at), negated_inverse);
    });
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number modulus() const {
    return Products::read_left(place_.at(modulus_at));
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply(const Number& x, const Number& y) const {
    return multiply(x, y, place_);
  }

  [[nodiscard]] CLIFFLESS_DEVICE auto ladder() const {
    // For long numbers, an inlined product would spill.
    constexpr bool is_short = limbs <= 64;
    using Constants = std::conditional_t<is_short, InRegisters, InMemory>;
    return [place = place_, constants = Constants(place_)](Number x, int squarings, bool multiplies,
                                                           const auto& factor) {
      const Number last = factor();
      CLIFFLESS_ROLLED
      for (int left = squarings; left > (multiplies ? -1 : 0); --left) {
        Number y;
        CLIFFLESS_UNROLLED
        for (int i = 0; i < words; ++i) y[i] = left > 0 ? x[i] : last[i];
        if constexpr (is_short)
          x = montgomery_product(x, y, place, constants);
        else
          x = multiply(x, y, place);
      }
      return x;
    };
  }

 private:
  using Left = typename Products::Left;

  static constexpr int modulus_at = 0;
  static constexpr int inverse_at = modulus_at + left_room(limbs);
  static constexpr int left_at = inverse_at + left_room(limbs);
  static constexpr int right_at = left_at + left_room(limbs);
  static constexpr int low_at = right_at + right_room(limbs);
  static constexpr int slots_at = low_at + low_room(limbs);

  struct Place {
    Limb* memory;
    bool is_secret;

    [[nodiscard]] CLIFFLESS_DEVICE Limb* at(int offset) const {
      return Warp::as_shared(memory) + offset;
    }
  };

  /// The modulus and its negated inverse, as factors.
  struct InMemory {
    Place place;

    CLIFFLESS_DEVICE explicit InMemory(Place where) : place(where) {}
    [[nodiscard]] CLIFFLESS_DEVICE Left modulus(int step) const {
      return Products::load_left(place.at(modulus_at), step);
    }
    [[nodiscard]] CLIFFLESS_DEVICE Left inverse(int step) const {
      return Products::unwrapped(Products::load_left(place.at(inverse_at), step), step);
    }
  };

  struct InRegisters {
    Array<Left, limbs / 8> moduli, inverses;

    CLIFFLESS_DEVICE explicit InRegisters(Place place) {
      CLIFFLESS_UNROLLED
      for (int step = 0; step < limbs / 8; ++step) {
        moduli[step] = InMemory(place).modulus(step);
        inverses[step] = InMemory(place).inverse(step);
      }
    }
    [[nodiscard]] CLIFFLESS_DEVICE Left modulus(int step) const { return moduli[step]; }
    [[nodiscard]] CLIFFLESS_DEVICE Left inverse(int step) const { return inverses[step]; }
  };

  /// Writes that all lanes are to see.
  template <class Write>
  CLIFFLESS_DEVICE static void publish(const Write& write) {
    Warp::synchronize();
    write();
    Warp::synchronize();
  }

  CLIFFLESS_DEVICE static Wide<Number> limb_sums(const Number& x, const Number& y) {
    Wide<Number> sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i) {
      sums.low[i] = x[i] + y[i];
      sums.high[i] = sums.low[i] < x[i] ? Word{} + 1 : Word{};
    }
    return sums;
  }

  /// Its carries are still to be settled.
  template <class LeftAt>
  CLIFFLESS_DEVICE static Wide<Number> low_product(const Number& x, const LeftAt& y, Place place) {
    publish([&] { Products::write_low(place.at(low_at), x); });
    return Products::template limbs_of<1>(Products::low_half(y, place.at(low_at)));
  }

  CLIFFLESS_OUT_OF_LINE static Number multiply_low(Number x, Number y, Place place) {
    publish([&] { Products::write_left(place.at(left_at), y); });
    const auto left = [&](int step) {
      return Products::unwrapped(Products::load_left(place.at(left_at), step), step);
    };
    return Carries::template settle<TopCarry::dropped>(low_product(x, left, place)).value;
  }

  CLIFFLESS_OUT_OF_LINE static Number multiply(Number x, Number y, Place place) {
    return montgomery_product(x, y, place, InMemory(place));
  }

  /// All limbs at once: h = (x·y + q·n) / R, where q makes that exact. Modulo R − 1, dividing by R
  /// does nothing, so h is the sum of two cyclic products, with no carry to be fetched from a low
  /// half. Unless the numbers are secret, votes skip the steps that are seldom needed.
  template <class Constants>
  CLIFFLESS_DEVICE static Number montgomery_product(const Number& x, const Number& y, Place place,
                                                    const Constants& constants) {
    const auto inverse = [&](int step) { return constants.inverse(step); };
    const auto modulus = [&](int step) { return constants.modulus(step); };
    const auto low_limbs = [&](const Wide<Number>& parts) {
      return Carries::template settle<TopCarry::dropped>(parts, place.is_secret).value;
    };
    const Word xy = top_product(x, y);
    publish([&] {
      Products::write_left(place.at(left_at), y);
      Products::write_right(place.at(right_at), x);
    });
    auto [low, cyclic] = Products::low_and_cyclic(place.at(left_at), place.at(right_at));
    const Number q =
        low_limbs(low_product(low_limbs(Products::template limbs_of<1>(low)), inverse, place));
    publish([&] { Products::write_right(place.at(right_at), q); });
    Products::add_cyclic(cyclic, modulus, place.at(right_at));
    const Wide<Number> parts = Products::template limbs_of<2>(cyclic);
    const Number h = Carries::template settle<TopCarry::wrapped>(parts, place.is_secret).value;

    // A sum that has wrapped is no greater than its parts.
    const auto may_have_wrapped = Limbs::has_top_limb() && h[words - 1] / 2 <= xy + 4;
    return place.is_secret || Warp::any(may_have_wrapped) ? restored(h, xy, q, place) : h;
  }

  /// In the lane of the top limb, x·y / R in units of R / 2³¹, and at most three of them short.
  CLIFFLESS_DEVICE static Word top_product(const Number& x, const Number& y) {
    return Warp::multiply_add(x[words - 1], y[words - 1], Wide<Word>{}).high / 2;
  }

  /// If h is far below its estimate, the true one is greater by R − 1. Taking n from that adds n's
  /// complement.
  CLIFFLESS_DEVICE static Number restored(const Number& h, Word xy, const Number& q, Place place) {
    Number n = Products::read_left(place.at(modulus_at));
    const Word missing = xy + top_product(q, n) - h[words - 1] / 2;
    const Limb has_wrapped =
        Warp::any(Limbs::has_top_limb() && missing + (1U << 30) >= 1U << 31) ? 1 : 0;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i) n[i] = ~n[i] & mask_of(has_wrapped);
    return Carries::template settle<TopCarry::dropped>(limb_sums(h, n)).value;
  }

  Place place_;
};

}  // namespace cliffless::modular
