// OpenSSL's numbers, and its Montgomery arithmetic as a ring for the algorithms of src/modular.
#pragma once

#include <openssl/bn.h>

#include <memory>
#include <vector>

#include "cpu/modular/power_of_two.hpp"
#include "modular/natural.hpp"

namespace cliffless::cpu {

/// Throws what OpenSSL has to say, unless it succeeded.
void must(bool succeeded);

class BigNumber {
 public:
  BigNumber() { must(number_ != nullptr); }
  BigNumber(const BigNumber& other) : BigNumber() { *this = other; }
  BigNumber(BigNumber&&) = default;
  BigNumber& operator=(const BigNumber& other);
  BigNumber& operator=(BigNumber&&) = default;
  ~BigNumber() = default;

  [[nodiscard]] BIGNUM* get() const { return number_.get(); }
  void load(Limbs limbs);
  void store(std::span<std::uint32_t> limbs) const;

 private:
  std::unique_ptr<BIGNUM, decltype(&BN_clear_free)> number_{BN_new(), BN_clear_free};
};

/// See modular::Residues. The modulus is odd and above 1, and all three outlive the ring.
class OpensslRing {
 public:
  using Number = BigNumber;

  OpensslRing(const BigNumber& modulus, BN_MONT_CTX* montgomery, BN_CTX* temporaries);

  [[nodiscard]] const Number& one() const { return one_; }
  [[nodiscard]] Number radix() const { return converted(one_); }

  void keep(int slot, Number x) const;
  [[nodiscard]] const Number& kept(int slot) const { return slots_[slot]; }

  [[nodiscard]] Number factor(modular::Natural x) const;
  [[nodiscard]] Number residue_of(modular::Natural x) const { return converted(factor(x)); }
  [[nodiscard]] Number residue_of(modular::Limb x) const { return residue_of({&x, 1}); }
  [[nodiscard]] Number value_of(const Number& residue) const;

  [[nodiscard]] Number multiply(const Number& x, const Number& y) const;
  [[nodiscard]] Number sum(const Number& x, const Number& y) const;
  [[nodiscard]] Number difference(const Number& x, const Number& y) const;
  static bool is_zero(const Number& x) { return BN_is_zero(x.get()) == 1; }
  static const Number& choose(modular::Limb mask, const Number& x, const Number& y) {
    return mask != 0 ? x : y;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }

 private:
  [[nodiscard]] Number converted(const Number& x) const;

  const BigNumber& modulus_;
  BN_MONT_CTX* montgomery_;
  BN_CTX* temporaries_;
  Number one_;
  mutable std::vector<Number> slots_;
};

}  // namespace cliffless::cpu
