// Random modular powers, and OpenSSL's answers to them.
#pragma once

#include <openssl/bn.h>

#include <algorithm>
#include <future>
#include <memory>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "../kernels/montgomery.hpp"

inline int host_threads() { return std::max(1U, std::thread::hardware_concurrency()); }

template <int Bits>
Number<Bits> openssl_power(const Number<Bits>& base, const Number<Bits>& exponent,
                           const Number<Bits>& modulus) {
  using Big = std::unique_ptr<BIGNUM, decltype(&BN_free)>;
  const auto big = [](const Number<Bits>& x) {
    return Big(BN_lebin2bn(reinterpret_cast<const unsigned char*>(&x), sizeof x, nullptr), BN_free);
  };
  thread_local const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> scratch(BN_CTX_new(),
                                                                             BN_CTX_free);
  Number<Bits> result{};
  const Big b = big(base), e = big(exponent), n = big(modulus), r = big(result);
  if (!scratch || !b || !e || !n || !r ||
      BN_mod_exp(r.get(), b.get(), e.get(), n.get(), scratch.get()) != 1 ||
      BN_bn2lebinpad(r.get(), reinterpret_cast<unsigned char*>(&result), sizeof result) < 0) {
    throw std::runtime_error("a call of OpenSSL failed");
  }
  return result;
}

/// Each power has an odd modulus of its own, of full length, and a base below it.
template <int Bits>
struct Powers {
  explicit Powers(std::size_t count) : bases(count), exponents(count), moduli(count) {
    std::mt19937 engine(Bits);
    constexpr int last = Number<Bits>::size - 1;
    for (std::size_t i = 0; i < count; ++i) {
      for (Number<Bits>* number : {&bases[i], &exponents[i], &moduli[i]})
        std::ranges::generate(number->limbs, std::ref(engine));
      moduli[i].limbs[0] |= 1;
      moduli[i].limbs[last] |= 1U << 31;
      bases[i].limbs[last] >>= 1;
    }
  }

  /// On all cores.
  void by_openssl(std::vector<Number<Bits>>& results) const {
    std::vector<std::future<void>> workers(host_threads());
    for (std::size_t first = 0; first < workers.size(); ++first) {
      workers[first] = std::async(std::launch::async, [&, first, step = workers.size()] {
        for (std::size_t i = first; i < results.size(); i += step)
          results[i] = openssl_power(bases[i], exponents[i], moduli[i]);
      });
    }
    for (std::future<void>& worker : workers) worker.get();
  }

  std::vector<Number<Bits>> bases, exponents, moduli;
};
