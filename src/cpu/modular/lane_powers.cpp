#include "cpu/modular/lane_powers.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cliffless/cliffless.h"
#include "modular/batch.hpp"

namespace cliffless::cpu {
namespace {

using ifma::lanes;
using ifma::Limb;
using modular::Natural;

constexpr int widest_window = 6;

/// A digit of each lane's exponent.
struct LaneDigits {
  Limb values;

  bool operator!=(int digit) const {
    bool differs = false;
    for (int lane = 0; lane < lanes; ++lane)
      differs |= values[lane] != static_cast<unsigned>(digit);
    return differs;
  }
};

/// They stay in step, so all count as long as the longest.
struct LaneExponents {
  std::array<Natural, lanes> each;
  int count;

  [[nodiscard]] int bit_length() const {
    return std::ranges::max(each, {}, &Natural::bit_length).bit_length();
  }

  [[nodiscard]] LaneDigits bits(int first, int width) const {
    LaneDigits digits{};
    for (int lane = 0; lane < lanes; ++lane) digits.values[lane] = each[lane].bits(first, width);
    return digits;
  }
};

/// What modular::power needs of a ring. A Number points into its memory, and a product lasts until
/// the next.
class LaneRing {
 public:
  using ThreadGroup = modular::OneThread;
  using Number = const Limb*;

  LaneRing(int limbs, int window, Scratch& scratch) : limbs_(limbs) {
    const int numbers = own_numbers + modular::slots_for(window, false);
    memory_ =
        reinterpret_cast<Limb*>(scratch.reserve(std::int64_t{numbers} * limbs * sizeof(Limb)));
    modulus_ = {Limb{}, number(modulus_place), number(room_place), limbs};
  }

  /// Returns where the bases are, once each lane has been set.
  Number set_lane(int lane, Natural modulus, Natural one, Natural base) {
    load(number(modulus_place), lane, modulus);
    load(slot(modular::first_power_slot), lane, one);
    load(number(product_place), lane, base);
    const std::uint64_t lowest = modulus_.value[0][lane];
    std::uint64_t inverse = 0 - lowest;  // right in three bits, and each step doubles that
    for (int right = 3; right < ifma::limb_bits; right *= 2) inverse *= 2 + lowest * inverse;
    modulus_.negated_inverse[lane] = inverse;
    return number(product_place);
  }

  void keep(int index, Number x) const { std::memcpy(slot(index), x, limbs_ * sizeof(Limb)); }
  [[nodiscard]] Number kept(int index) const { return slot(index); }

  [[nodiscard]] Number multiply(Number x, Number y) const {
    ifma::multiply(number(product_place), x, y, modulus_);
    return number(product_place);
  }

  [[nodiscard]] auto ladder() const {
    return [this](Number x, int squarings, bool multiplies, const auto& factor) {
      for (int i = 0; i < squarings; ++i, x = number(product_place))
        ifma::square(number(product_place), x, modulus_);
      return multiplies ? multiply(x, factor()) : x;
    };
  }

  friend Number kept_power(const LaneRing& ring, const LaneDigits& digits, int window,
                           bool is_secret) {
    Limb* found = ring.number(factor_place);
    const Number table = ring.kept(modular::first_power_slot);
    if (is_secret) {
      ifma::look_up_secretly(found, table, 1 << window, digits.values, ring.limbs_);
    } else {
      ifma::look_up(found, table, digits.values, ring.limbs_);
    }
    return found;
  }

  /// At most the modulus.
  [[nodiscard]] Number value_of(Number residue) const {
    Limb* one = slot(modular::radix_slot);
    std::memset(one, 0, limbs_ * sizeof(Limb));
    one[0] += 1;
    return multiply(residue, one);
  }

  /// The modulus itself becomes 0.
  void store(Number x, int lane, std::span<std::uint32_t> result) const {
    std::uint64_t difference = 0;
    for (int i = 0; i < limbs_; ++i) difference |= x[i][lane] ^ modulus_.value[i][lane];
    const std::uint64_t is_kept = 0 - ((0 - difference) >> 63);
    const auto limb = [&](std::size_t i) {
      return std::cmp_less(i, limbs_) ? x[i][lane] & is_kept : 0;
    };
    for (std::size_t k = 0; k < result.size(); ++k) {
      const std::size_t i = 32 * k / ifma::limb_bits, shift = 32 * k % ifma::limb_bits;
      result[k] =
          static_cast<std::uint32_t>(limb(i) >> shift | limb(i + 1) << (ifma::limb_bits - shift));
    }
  }

 private:
  enum Place {
    modulus_place,
    product_place,
    factor_place,
    room_place,
    own_numbers = room_place + 2
  };

  [[nodiscard]] Limb* number(int place) const { return memory_ + place * limbs_; }
  [[nodiscard]] Limb* slot(int index) const { return number(own_numbers + index); }

  void load(Limb* to, int lane, Natural x) const {
    constexpr int half = ifma::limb_bits / 2;
    for (int i = 0; i < limbs_; ++i)
      to[i][lane] =
          std::uint64_t{x.bits((2 * i + 1) * half, half)} << half | x.bits(2 * i * half, half);
  }

  int limbs_;
  Limb* memory_;
  ifma::Modulus modulus_;
};

int exponent_bits(const ModularProblem& problem, std::int64_t index) {
  return problem.secret_exponent ? 32 * problem.b.limbs : natural_at(problem.b, index).bit_length();
}

}  // namespace

int lane_limbs_for(const ModularProblem& problem, std::int64_t index) {
  const Natural modulus = natural_at(problem.modulus, index);
  const int bits = modulus.bit_length();
  if (bits < 2 || modulus.limbs[0] % 2 == 0) return 0;
  return ceil_div(bits + 2, ifma::limb_bits * ifma::tile) * ifma::tile;
}

bool gains_from_lanes(const ModularProblem& problem, std::span<const std::int64_t> items,
                      int limbs) {
  // A product in lanes takes as long as this many of OpenSSL's, which are no quicker below some
  // size.
  constexpr double products = 1.5, least_bits = 300;
  double one_by_one = 0, longest = 0;
  for (const std::int64_t index : items) {
    const double steps = 1 + exponent_bits(problem, index);
    const double bits =
        std::max<double>(least_bits, natural_at(problem.modulus, index).bit_length());
    one_by_one += steps * bits * bits;
    longest = std::max(longest, steps);
  }
  const double bits = limbs * ifma::limb_bits;
  return products * longest * bits * bits < one_by_one;
}

void power_in_lanes(const ModularProblem& problem, std::span<const std::int64_t> items, int limbs,
                    OpensslArithmetic& openssl, Scratch& scratch) {
  LaneExponents exponents{{}, problem.b.limbs};
  const auto item = [items](std::size_t lane) { return items[std::min(lane, items.size() - 1)]; };
  for (int lane = 0; lane < lanes; ++lane) exponents.each[lane] = natural_at(problem.b, item(lane));
  const int window = std::min(modular::best_window(32 * problem.b.limbs), widest_window);
  LaneRing ring(limbs, window, scratch);

  const auto size = static_cast<std::size_t>(problem.modulus.limbs);
  std::array<std::uint32_t, CLIFFLESS_MAX_MODULUS_LIMBS> one, base;
  LaneRing::Number bases = nullptr;
  for (int lane = 0; lane < lanes; ++lane) {
    const Natural modulus = natural_at(problem.modulus, item(lane));
    if (std::cmp_less(lane, items.size())) {
      const Natural a = natural_at(problem.a, item(lane));
      const int shift = limbs * ifma::limb_bits;
      if (lane == 0 || !problem.modulus.is_shared()) {
        openssl.set_modulus({modulus.limbs, size});
        openssl.shift(std::array{1U}, shift, std::span(one).first(size));
      }
      openssl.shift({a.limbs, static_cast<std::size_t>(a.count)}, shift,
                    std::span(base).first(size));
    }
    bases = ring.set_lane(lane, modulus, {one.data(), modulus.count}, {base.data(), modulus.count});
  }

  const LaneRing::Number x =
      ring.value_of(modular::power(ring, bases, exponents, window, problem.secret_exponent));
  for (int lane = 0; std::cmp_less(lane, items.size()); ++lane)
    ring.store(x, lane,
               {problem.result.item(items[lane]), static_cast<std::size_t>(problem.result.limbs)});
}

}  // namespace cliffless::cpu
