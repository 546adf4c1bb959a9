#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "cpu/modular/openssl_ring.hpp"

namespace cliffless::cpu {

/// One thread's arithmetic modulo one number at a time. A result has at least the modulus's limbs,
/// and may be an input's own.
class OpensslArithmetic {
 public:
  OpensslArithmetic();

  /// It is not zero. What powers need of it is worked out once, for the first of them.
  void set_modulus(Limbs modulus);

  void multiply(Limbs a, Limbs b, std::span<std::uint32_t> result);
  void add(Limbs a, Limbs b, std::span<std::uint32_t> result);
  /// a·2^bits.
  void shift(Limbs a, int bits, std::span<std::uint32_t> result);
  void power(Limbs base, Limbs exponent, bool is_secret, std::span<std::uint32_t> result);
  void multiply(const modular::PieceTerms& terms, std::span<std::uint32_t> result);

  /// The rest of Baillie-PSW, given 2 to the odd part of one less. It replaces the modulus.
  bool is_probable_prime(Limbs candidate, Limbs power);

 private:
  void split_modulus();
  void power_modulo_odd_part(Limbs base, Limbs exponent, bool is_secret);

  std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> temporaries_;
  std::unique_ptr<BN_MONT_CTX, decltype(&BN_MONT_CTX_free)> montgomery_;
  BigNumber modulus_;
  BigNumber a_, b_, result_;

  // OpenSSL has Montgomery arithmetic, and a constant-time path, only for odd moduli. So a power
  // is put together from those modulo the odd part and modulo the power of two.
  bool is_split_ = false;
  BigNumber odd_part_;
  std::optional<PowerOfTwoPart> even_part_;
};

}  // namespace cliffless::cpu
