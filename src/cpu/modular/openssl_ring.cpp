#include "cpu/modular/openssl_ring.hpp"

#include <openssl/err.h>

#include <bit>

#include "support/fail.hpp"

namespace cliffless::cpu {

static_assert(std::endian::native == std::endian::little, "limbs are passed to OpenSSL as bytes");

void must(bool succeeded) {
  if (succeeded) return;
  const auto error = ERR_peek_last_error();
  const char* reason = ERR_reason_error_string(error);
  ERR_clear_error();  // or the program's own next call of OpenSSL would find it
  const bool lacks_memory =
      error == 0 || ERR_GET_REASON(error) == ERR_GET_REASON(ERR_R_MALLOC_FAILURE);
  fail(lacks_memory ? Status::out_of_memory : Status::internal_error, "OpenSSL failed: {}",
       reason != nullptr ? reason : "no reason given");
}

BigNumber& BigNumber::operator=(const BigNumber& other) {
  if (this != &other) must(BN_copy(get(), other.get()) != nullptr);
  return *this;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the number
void BigNumber::load(Limbs limbs) {
  if (limbs.empty()) {
    BN_zero(get());
    return;
  }
  must(BN_lebin2bn(reinterpret_cast<const unsigned char*>(limbs.data()),
                   static_cast<int>(limbs.size_bytes()), get()) != nullptr);
}

void BigNumber::store(std::span<std::uint32_t> limbs) const {
  must(BN_bn2lebinpad(get(), reinterpret_cast<unsigned char*>(limbs.data()),
                      static_cast<int>(limbs.size_bytes())) >= 0);
}

OpensslRing::OpensslRing(const BigNumber& modulus, BN_MONT_CTX* montgomery, BN_CTX* temporaries)
    : modulus_(modulus), montgomery_(montgomery), temporaries_(temporaries), one_(residue_of(1)) {}

void OpensslRing::keep(int slot, Number x) const {
  if (slot >= std::ssize(slots_)) slots_.resize(slot + 1);
  slots_[slot] = std::move(x);
}

BigNumber OpensslRing::factor(modular::Natural x) const {
  Number number;
  number.load({x.limbs, static_cast<std::size_t>(x.count)});
  if (BN_ucmp(number.get(), modulus_.get()) >= 0)
    must(BN_nnmod(number.get(), number.get(), modulus_.get(), temporaries_) == 1);
  return number;
}

BigNumber OpensslRing::converted(const Number& x) const {
  Number residue;
  must(BN_to_montgomery(residue.get(), x.get(), montgomery_, temporaries_) == 1);
  return residue;
}

BigNumber OpensslRing::value_of(const Number& residue) const {
  Number value;
  must(BN_from_montgomery(value.get(), residue.get(), montgomery_, temporaries_) == 1);
  return value;
}

BigNumber OpensslRing::multiply(const Number& x, const Number& y) const {
  Number product;
  must(BN_mod_mul_montgomery(product.get(), x.get(), y.get(), montgomery_, temporaries_) == 1);
  return product;
}

BigNumber OpensslRing::sum(const Number& x, const Number& y) const {
  Number total;
  must(BN_mod_add_quick(total.get(), x.get(), y.get(), modulus_.get()) == 1);
  return total;
}

BigNumber OpensslRing::difference(const Number& x, const Number& y) const {
  Number total;
  must(BN_mod_sub_quick(total.get(), x.get(), y.get(), modulus_.get()) == 1);
  return total;
}

}  // namespace cliffless::cpu
