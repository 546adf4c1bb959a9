#include "bench/openssl_peer.hpp"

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

OpensslPeer::OpensslPeer(const PowmodCase& x, const PowmodData& data, int threads)
    : x_(x),
      data_(data),
      threads_(threads),
      shared_modulus_(nullptr, BN_MONT_CTX_free),
      expected_(std::min(x.batch, checked_items)) {
  if (x.shares_modulus && !x.even) {
    shared_modulus_.reset(BN_MONT_CTX_new());
    const BigNumber modulus(data.at(data.modulus, 0));
    must(shared_modulus_ &&
         BN_MONT_CTX_set(shared_modulus_.get(), modulus.get(), temporaries()) == 1);
  }
  in_parallel(threads, std::ssize(expected_),
              [this](std::int64_t sample) { expected_[sample] = power(checked_item(sample)); });
}

bool OpensslPeer::agrees() const {
  for (std::int64_t sample = 0; sample < std::ssize(expected_); ++sample) {
    if (BigNumber(data_.at(data_.result, checked_item(sample))) != expected_[sample]) return false;
  }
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
      in_parallel(threads_, items, [this](std::int64_t index) { static_cast<void>(power(index)); });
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

BigNumber OpensslPeer::power(std::int64_t index) const {
  const BigNumber base(data_.at(data_.base, index));
  const BigNumber exponent(data_.at(data_.exponent, index));
  const BigNumber modulus(data_.at(data_.modulus, index));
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
