#include "cpu/modular/openssl.hpp"

#include <vector>

#include "modular/primality.hpp"
#include "modular/products.hpp"

namespace cliffless::cpu {

OpensslArithmetic::OpensslArithmetic()
    : temporaries_(BN_CTX_new(), BN_CTX_free), montgomery_(BN_MONT_CTX_new(), BN_MONT_CTX_free) {
  must(temporaries_ && montgomery_);
}

void OpensslArithmetic::set_modulus(Limbs modulus) {
  modulus_.load(modulus);
  is_split_ = false;
}

void OpensslArithmetic::multiply(Limbs a, Limbs b, std::span<std::uint32_t> result) {
  a_.load(a);
  b_.load(b);
  must(BN_mod_mul(result_.get(), a_.get(), b_.get(), modulus_.get(), temporaries_.get()) == 1);
  result_.store(result);
}

void OpensslArithmetic::add(Limbs a, Limbs b, std::span<std::uint32_t> result) {
  a_.load(a);
  b_.load(b);
  must(BN_mod_add(result_.get(), a_.get(), b_.get(), modulus_.get(), temporaries_.get()) == 1);
  result_.store(result);
}

void OpensslArithmetic::shift(Limbs a, int bits, std::span<std::uint32_t> result) {
  a_.load(a);
  must(BN_lshift(b_.get(), a_.get(), bits) == 1);
  must(BN_nnmod(result_.get(), b_.get(), modulus_.get(), temporaries_.get()) == 1);
  result_.store(result);
}

void OpensslArithmetic::power(Limbs base, Limbs exponent, bool is_secret,
                              std::span<std::uint32_t> result) {
  if (!is_split_) split_modulus();
  power_modulo_odd_part(base, exponent, is_secret);
  if (!even_part_) return result_.store(result);

  if (!is_secret) exponent = exponent.first(ceil_div(BN_num_bits(b_.get()), 32));
  const auto even_power = even_part_->power(base, exponent);
  result_.store(result);
  even_part_->combine(even_power, result);
}

void OpensslArithmetic::multiply(const modular::PieceTerms& terms,
                                 std::span<std::uint32_t> result) {
  if (!is_split_) split_modulus();
  BN_zero(result_.get());
  if (BN_is_one(odd_part_.get()) == 0) {
    const OpensslRing ring(odd_part_, montgomery_.get(), temporaries_.get());
    result_ = ring.value_of(product_of_powers(ring, terms, modular::widest_bucket_window));
  }
  result_.store(result);
  if (even_part_) even_part_->combine(even_part_->product(terms), result);
}

bool OpensslArithmetic::is_probable_prime(Limbs candidate, Limbs power) {
  set_modulus(candidate);
  split_modulus();
  const OpensslRing ring(odd_part_, montgomery_.get(), temporaries_.get());
  const modular::Natural n{candidate.data(), static_cast<int>(candidate.size())};
  return is_strong_probable_prime(ring, modular::OddPart(n, false),
                                  ring.residue_of({power.data(), n.count})) &&
         is_lucas_probable_prime(ring, n);
}

void OpensslArithmetic::split_modulus() {
  int twos = 0;
  while (BN_is_bit_set(modulus_.get(), twos) == 0) ++twos;
  must(BN_rshift(odd_part_.get(), modulus_.get(), twos) == 1);
  if (BN_is_one(odd_part_.get()) == 0)
    must(BN_MONT_CTX_set(montgomery_.get(), odd_part_.get(), temporaries_.get()) == 1);
  even_part_.reset();
  if (twos > 0) {
    std::vector<std::uint32_t> odd_limbs(ceil_div(BN_num_bits(odd_part_.get()), 32));
    odd_part_.store(odd_limbs);
    even_part_.emplace(twos, odd_limbs);
  }
  is_split_ = true;
}

void OpensslArithmetic::power_modulo_odd_part(Limbs base, Limbs exponent, bool is_secret) {
  a_.load(base);
  b_.load(exponent);
  if (BN_is_one(odd_part_.get()) == 1) {
    BN_zero(result_.get());
    return;
  }
  const auto raise = is_secret ? BN_mod_exp_mont_consttime : BN_mod_exp_mont;
  must(raise(result_.get(), a_.get(), b_.get(), odd_part_.get(), temporaries_.get(),
             montgomery_.get()) == 1);
}

}  // namespace cliffless::cpu
