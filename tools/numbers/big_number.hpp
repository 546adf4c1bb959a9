// OpenSSL's integers as a value type, to and from limbs and text.
#pragma once

#include <openssl/bn.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cliffless::numbers {

using Limbs = std::vector<std::uint32_t>;

/// Throws if a call of OpenSSL did not succeed.
void must(bool succeeded);

/// The calling thread's space for OpenSSL's temporaries.
BN_CTX* temporaries();

class BigNumber {
 public:
  BigNumber();
  explicit BigNumber(std::span<const std::uint32_t> limbs);

  /// `digits` has at least one, and nothing else.
  static BigNumber from_digits(const std::string& digits, bool is_hex);

  [[nodiscard]] BIGNUM* get() const { return number_.get(); }
  [[nodiscard]] int bits() const { return BN_num_bits(get()); }

  /// Of the absolute value, with no zero on top.
  [[nodiscard]] Limbs limbs() const;

  [[nodiscard]] std::string decimal() const;
  /// As Python prints it: 0x, then lower case with no leading zero.
  [[nodiscard]] std::string hex() const;

  bool operator==(const BigNumber& other) const { return BN_cmp(get(), other.get()) == 0; }

 private:
  std::unique_ptr<BIGNUM, decltype(&BN_free)> number_;
};

}  // namespace cliffless::numbers
