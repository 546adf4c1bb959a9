// Paillier's cryptosystem: two lists of amounts are encrypted, added while encrypted, and
// decrypted. With the generator n + 1, the ciphertext of m is (1 + m·n)·rⁿ mod n², for a random r.
#include <cliffless/cliffless.hpp>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

#include "numbers.hpp"

namespace {

constexpr int key_bits = 2048;
constexpr std::int64_t key_limbs = key_bits / 32;
constexpr std::int64_t cipher_limbs = 2 * key_limbs;

struct Key {
  Number n, n_squared;  // public
  Number phi, phi_inverse;
};

Key make_key(BN_CTX* scratch) {
  Key key;
  const Number p;
  const Number q;
  for (BIGNUM* prime : {p.get(), q.get()})
    check(BN_generate_prime_ex(prime, key_bits / 2, 0, nullptr, nullptr, nullptr));
  check(BN_mul(key.n.get(), p.get(), q.get(), scratch));
  check(BN_sqr(key.n_squared.get(), key.n.get(), scratch));
  for (BIGNUM* prime : {p.get(), q.get()}) check(BN_sub_word(prime, 1));
  check(BN_mul(key.phi.get(), p.get(), q.get(), scratch));
  BN_set_flags(key.phi.get(), BN_FLG_CONSTTIME);
  check(BN_mod_inverse(key.phi_inverse.get(), key.phi.get(), key.n.get(), scratch) != nullptr);
  return key;
}

Batch encrypt(const cliffless::Context& context, const Key& key,
              const std::vector<std::uint64_t>& amounts) {
  const std::int64_t count = std::ssize(amounts);
  Batch ciphers(count, cipher_limbs);
  Batch masks(count, cipher_limbs);
  const Number number;
  for (std::int64_t i = 0; i < count; ++i) {
    check(BN_copy(number.get(), key.n.get()) != nullptr);
    check(BN_mul_word(number.get(), amounts[i]));
    check(BN_add_word(number.get(), 1));
    ciphers.set(i, number);
    check(BN_priv_rand_range(number.get(), key.n.get()));
    masks.set(i, number);
  }
  const Batch n(key.n, key_limbs);  // a batch of one is shared by all items
  const Batch n_squared(key.n_squared, cipher_limbs);
  cliffless::powmod(context, masks.view(), n.view(), n_squared.view(), masks.view());
  cliffless::mulmod(context, ciphers.view(), masks.view(), n_squared.view(), ciphers.view());
  return ciphers;
}

/// The product of two ciphertexts is that of the sum.
Batch add(const cliffless::Context& context, const Key& key, const Batch& a, const Batch& b) {
  Batch sums(a.count(), cipher_limbs);
  const Batch n_squared(key.n_squared, cipher_limbs);
  cliffless::mulmod(context, a.view(), b.view(), n_squared.view(), sums.view());
  return sums;
}

/// c^φ mod n² is 1 + m·φ·n.
Batch decrypt(const cliffless::Context& context, const Key& key, Batch ciphers, BN_CTX* scratch) {
  const Batch phi(key.phi, key_limbs);
  const Batch n_squared(key.n_squared, cipher_limbs);
  cliffless::powmod(context, ciphers.view(), phi.view(), n_squared.view(), ciphers.view(),
                    {.secret_exponent = true});
  Batch amounts(ciphers.count(), key_limbs);
  const Number quotient;
  for (std::int64_t i = 0; i < ciphers.count(); ++i) {
    check(BN_div(quotient.get(), nullptr, ciphers.get(i).get(), key.n.get(), scratch));
    amounts.set(i, quotient);
  }
  const Batch phi_inverse(key.phi_inverse, key_limbs);
  const Batch n(key.n, key_limbs);
  cliffless::mulmod(context, amounts.view(), phi_inverse.view(), n.view(), amounts.view());
  return amounts;
}

}  // namespace

int main() try {
  const auto context = cliffless::Context::automatic();  // either back end takes host memory
  const long count = context.is_cuda() ? 10'000 : 8L * context.threads();
  const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> scratch(BN_CTX_new(), BN_CTX_free);
  check(scratch != nullptr);
  const Key key = make_key(scratch.get());

  std::mt19937 engine(1);
  std::vector<std::uint64_t> wages(count);
  std::vector<std::uint64_t> bonuses(count);
  for (long i = 0; i < count; ++i) {
    wages[i] = engine();
    bonuses[i] = engine();
  }

  const Batch sums =
      add(context, key, encrypt(context, key, wages), encrypt(context, key, bonuses));
  const Batch totals = decrypt(context, key, sums, scratch.get());

  long wrong = 0;
  for (long i = 0; i < count; ++i) {
    if (BN_is_word(totals.get(i).get(), wages[i] + bonuses[i]) == 0) ++wrong;
  }
  std::printf("Added %ld pairs under a %d-bit Paillier key on the %s: %ld wrong\n", count, key_bits,
              context.is_cuda() ? "GPU" : "CPU", wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "paillier: %s\n", error.what());
  return 1;
}
