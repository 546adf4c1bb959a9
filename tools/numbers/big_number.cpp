#include "numbers/big_number.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/err.h>

#include <stdexcept>

namespace cliffless::numbers {

void must(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw std::runtime_error(
      fmt::format("OpenSSL failed: {}", reason != nullptr ? reason : "no reason given"));
}

BN_CTX* temporaries() {
  thread_local const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> own(BN_CTX_new(), BN_CTX_free);
  must(own != nullptr);
  return own.get();
}

BigNumber::BigNumber() : number_(BN_new(), BN_free) { must(number_ != nullptr); }

BigNumber::BigNumber(std::span<const std::uint32_t> limbs) : BigNumber() {
  if (limbs.empty()) return;
  const auto* bytes = reinterpret_cast<const unsigned char*>(limbs.data());
  must(BN_lebin2bn(bytes, static_cast<int>(limbs.size_bytes()), get()) != nullptr);
}

BigNumber BigNumber::from_digits(const std::string& digits, bool is_hex) {
  BigNumber number;
  BIGNUM* target = number.get();
  must((is_hex ? BN_hex2bn : BN_dec2bn)(&target, digits.c_str()) > 0);
  return number;
}

Limbs BigNumber::limbs() const {
  Limbs limbs((bits() + 31) / 32);
  if (limbs.empty()) return limbs;
  auto* bytes = reinterpret_cast<unsigned char*>(limbs.data());
  must(BN_bn2lebinpad(get(), bytes, static_cast<int>(4 * limbs.size())) >= 0);
  return limbs;
}

std::string BigNumber::decimal() const {
  const auto release = [](char* text) { OPENSSL_free(text); };
  const std::unique_ptr<char, decltype(release)> text(BN_bn2dec(get()), release);
  must(text != nullptr);
  return text.get();
}

std::string BigNumber::hex() const {
  const Limbs all = limbs();
  if (all.empty()) return "0x0";
  return fmt::format("{:#x}{:08x}", all.back(), fmt::join(all.rbegin() + 1, all.rend(), ""));
}

}  // namespace cliffless::numbers
