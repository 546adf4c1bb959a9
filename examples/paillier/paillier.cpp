// Paillier's cryptosystem: a vector is encrypted, multiplied by a matrix of signed weights, and
// decrypted. With the generator n + 1, the ciphertext of m is (1 + m·n)·rⁿ mod n², for a random r.
#include <cliffless/cliffless.hpp>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <vector>

#include "numbers.hpp"

namespace {

using cliffless::Context;

constexpr int key_bits = 2048;
constexpr std::int64_t key_limbs = key_bits / 32;

Number random_prime() {
  return result_of(BN_generate_prime_ex, key_bits / 2, 0, nullptr, nullptr, nullptr);
}

Batch encrypt(const Context& context, const Number& n, const std::vector<std::int64_t>& amounts) {
  const std::int64_t count = std::ssize(amounts);
  Batch ciphers(context, count, 2 * key_limbs), masks(context, count, 2 * key_limbs);
  for (std::int64_t i = 0; i < count; ++i) {
    ciphers.set(i, Number(amounts[i]) % n * n + Number(1));
    masks.set(i, result_of(BN_priv_rand_range, n.get()));
  }
  const Batch exponent(context, n), modulus(context, n * n);
  cliffless::powmod(context, masks.view(), exponent.view(), modulus.view(), masks.view());
  cliffless::mulmod(context, ciphers.view(), masks.view(), modulus.view(), ciphers.view());
  wait_for(context);
  return ciphers;
}

/// A power of a ciphertext is that of a multiple, and a product that of the sum. Each row of the
/// weights is a segment, and all share the vector.
Batch multiply(const Context& context, const Number& n, const std::vector<std::int32_t>& weights,
               const Batch& vector) {
  Batch product(context, std::ssize(weights) / vector.count(), 2 * key_limbs);
  const auto* limbs = reinterpret_cast<const std::uint32_t*>(weights.data());
  cliffless::prodmod(context, vector.view(), Batch(context, n * n).view(), product.view(),
                     {.exponents = cliffless::integers(limbs, 1).batched(std::ssize(weights)),
                      .signed_exponent = true});
  return product;
}

/// The number below n that is the amount modulo p, and 0 modulo q.
Batch decrypt_modulo(const Context& context, const Number& p, const Number& q,
                     const Batch& ciphers) {
  // c^(p − 1) mod p² is 1 + p·(−q·m mod p). The quotient is below p, so it can be had modulo p + 2.
  const Number above = p + Number(2), q_inverse = inverse(q, p);
  const Batch exponent(context, p + Number(-1)), square(context, p * p);
  const Batch minus_one(context, p + Number(1)), p_inverse(context, inverse(p, above));
  const Batch factor(context, Number(-1) * q_inverse * q_inverse % p * q);
  const Batch modulus(context, above), n(context, p * q);
  Batch x(context, ciphers.count(), key_limbs);
  cliffless::powmod(context, ciphers.view(), exponent.view(), square.view(), x.view(),
                    {.secret_exponent = true});
  cliffless::addmod(context, x.view(), minus_one.view(), modulus.view(), x.view());
  cliffless::mulmod(context, x.view(), p_inverse.view(), modulus.view(), x.view());
  cliffless::mulmod(context, x.view(), factor.view(), n.view(), x.view());
  wait_for(context);
  return x;
}

/// By the Chinese remainder theorem, which takes a quarter of the work.
Batch decrypt(const Context& context, const Number& p, const Number& q, const Batch& ciphers) {
  Batch amounts = decrypt_modulo(context, p, q, ciphers);
  const Batch other = decrypt_modulo(context, q, p, ciphers), n(context, p * q);
  cliffless::addmod(context, amounts.view(), other.view(), n.view(), amounts.view());
  wait_for(context);
  return amounts;
}

}  // namespace

int main() try {
  const Context context = Context::automatic();
  const long side = context.is_cuda() ? 1000 : 16;
  const Number p = random_prime(), q = random_prime(), n = p * q;

  std::mt19937 engine(1);
  std::vector<std::int64_t> amounts(side);
  std::vector<std::int32_t> weights(side * side);
  for (std::int64_t& amount : amounts) amount = static_cast<std::int16_t>(engine());
  for (std::int32_t& weight : weights) weight = static_cast<std::int32_t>(engine());

  const Batch product =
      decrypt(context, p, q, multiply(context, n, weights, encrypt(context, n, amounts)));

  long wrong = 0;
  for (long row = 0; row < side; ++row) {
    const Number expected(
        std::inner_product(amounts.begin(), amounts.end(), &weights[row * side], std::int64_t{0}));
    if (BN_cmp(product.get(row).get(), (expected % n).get()) != 0) ++wrong;
  }
  std::printf("Multiplied %ld by %ld under a %d-bit Paillier key on the %s: %ld wrong\n", side,
              side, key_bits, context.is_cuda() ? "GPU" : "CPU", wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "paillier: %s\n", error.what());
  return 1;
}
