#include "bench/openssl_peer.hpp"

#include <openssl/err.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "bench/stopwatch.hpp"

namespace cliffless::bench {
namespace {

using numbers::BigNumber;
using numbers::must;
using numbers::temporaries;

template <class Body>
void in_parallel(int threads, std::int64_t count, const Body& body) {
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(guided)
  for (std::int64_t index = 0; index < count; ++index) {
    try {
      body(index);
    } catch (...) {
#pragma omp critical(cliffless_peer_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

OpensslPeer::OpensslPeer(const ModularCase& x, const ModularData& data, int threads)
    : x_(x),
      data_(data),
      threads_(threads),
      shared_modulus_(nullptr, BN_MONT_CTX_free),
      expected_(std::min({x.batch, checked_items, 2 + 16 * checked_items / x.terms})) {
  if (x.shares_modulus && !x.even) {
    shared_modulus_.reset(BN_MONT_CTX_new());
    const BigNumber modulus(data.at(data.modulus, 0));
    must(shared_modulus_ &&
         BN_MONT_CTX_set(shared_modulus_.get(), modulus.get(), temporaries()) == 1);
  }
  in_parallel(threads, std::ssize(expected_),
              [this](std::int64_t sample) { expected_[sample] = result_of(checked_item(sample)); });
}

bool OpensslPeer::agrees() const {
  for (std::int64_t sample = 0; sample < std::ssize(expected_); ++sample) {
    if (BigNumber(data_.at(data_.result, checked_item(sample))) != expected_[sample]) return false;
  }
  if (x_.operation == ModularOperation::is_probable_prime) return primes_agree();
  for (std::int64_t index = 0; index < x_.batch; ++index) {
    const auto result = data_.at(data_.result, index);
    const auto modulus = data_.at(data_.modulus, index);
    if (!std::lexicographical_compare(result.rbegin(), result.rend(), modulus.rbegin(),
                                      modulus.rend()))
      return false;
  }
  return true;
}

report::Attempt OpensslPeer::attempt() const {
  const auto time = [this](std::int64_t items) {
    return seconds_taken([&] {
      in_parallel(threads_, items,
                  [this](std::int64_t index) { static_cast<void>(result_of(index)); });
    });
  };
  // Doubling until this is passed takes at most four times as long in all.
  constexpr double enough_seconds = 0.1;
  std::int64_t items = std::min<std::int64_t>(threads_, x_.batch);
  std::vector samples = {time(items)};
  while (samples[0] < enough_seconds && items < x_.batch) {
    items = std::min(2 * items, x_.batch);
    samples[0] = time(items);
  }
  // One sample of a short batch may be mostly the waking of the threads.
  for (double spent = samples[0]; spent < enough_seconds && samples.size() < 25;)
    spent += samples.emplace_back(time(items));
  std::ranges::sort(samples);
  const double median = samples[(samples.size() - 1) / 2];
  return {name,
          Timing{.seconds = median * x_.batch / items, .samples = static_cast<int>(samples.size())},
          0};
}

/// A sample has few primes or none. But 20 odd numbers for each bit hold 57 on average.
bool OpensslPeer::primes_agree() const {
  constexpr int most_confirmed = 4;
  int confirmed = 0;
  for (std::int64_t index = 0; index < x_.batch && confirmed < most_confirmed; ++index) {
    const BigNumber found(data_.at(data_.result, index));
    if (found.bits() == 0) continue;
    if (found != result_of(index)) return false;
    ++confirmed;
  }
  return confirmed > 0 || x_.batch < 20 * x_.bits || x_.bits == 1;
}

BigNumber OpensslPeer::result_of(std::int64_t index) const {
  const BigNumber modulus(data_.at(data_.modulus, index));
  BigNumber result;
  if (x_.operation == ModularOperation::is_probable_prime) {
#if OPENSSL_VERSION_MAJOR >= 3
    const int verdict = BN_check_prime(modulus.get(), temporaries(), nullptr);
#else
    const int verdict = BN_is_prime_fasttest_ex(modulus.get(), 64, temporaries(), 1, nullptr);
#endif
    must(verdict >= 0 && BN_set_word(result.get(), verdict) == 1);
    return result;
  }
  const auto combine = [&](const BigNumber& other) {
    const auto operation = x_.operation == ModularOperation::addmod ? BN_mod_add : BN_mod_mul;
    must(operation(result.get(), result.get(), other.get(), modulus.get(), temporaries()) == 1);
  };
  result = power(index * x_.terms, modulus);
  for (std::int64_t term = 1; term < x_.terms; ++term)
    combine(power(index * x_.terms + term, modulus));
  if (x_.operation == ModularOperation::mulmod || x_.operation == ModularOperation::addmod)
    combine(BigNumber(data_.at(data_.exponent, index)));
  if (x_.operation != ModularOperation::invmod) return result;
  BigNumber inverse;
  if (BN_mod_inverse(inverse.get(), result.get(), modulus.get(), temporaries()) != nullptr)
    return inverse;
  ERR_clear_error();
  return {};
}

BigNumber OpensslPeer::power(std::int64_t term, const BigNumber& modulus) const {
  BigNumber base(data_.at(data_.base, term));
  if (!x_.has_exponents()) return base;
  const BigNumber exponent(data_.at(data_.exponent, term));
  BigNumber result;
  if (x_.even) {  // for which OpenSSL has no constant-time path
    must(BN_mod_exp(result.get(), base.get(), exponent.get(), modulus.get(), temporaries()) == 1);
  } else {
    const auto raise = x_.secret ? BN_mod_exp_mont_consttime : BN_mod_exp_mont;
    must(raise(result.get(), base.get(), exponent.get(), modulus.get(), temporaries(),
               shared_modulus_.get()) == 1);
  }
  return result;
}

std::int64_t OpensslPeer::checked_item(std::int64_t sample) const {
  return sample == 0 ? 0 : sample * (x_.batch - 1) / (std::ssize(expected_) - 1);
}

}  // namespace cliffless::bench
