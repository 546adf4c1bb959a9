#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "bench/modular_data.hpp"
#include "report/result.hpp"

namespace cliffless::bench {

/// The peer of a modular case, and its reference.
class OpensslPeer {
 public:
  static constexpr const char* name = "OpenSSL";
  static constexpr std::int64_t checked_items = 256;

  /// Works out the results of an even sample of the items, with the first and the last.
  OpensslPeer(const ModularCase& x, const ModularData& data, int threads);

  /// Whether the sample of the data's results is right, and every result is below its modulus.
  [[nodiscard]] bool agrees() const;

  /// The time of a sample that takes less than a second, scaled to the batch.
  [[nodiscard]] report::Attempt attempt() const;

 private:
  [[nodiscard]] numbers::BigNumber result_of(std::int64_t index) const;
  [[nodiscard]] bool primes_agree() const;
  /// Of one term.
  [[nodiscard]] numbers::BigNumber power(std::int64_t term,
                                         const numbers::BigNumber& modulus) const;
  [[nodiscard]] std::int64_t checked_item(std::int64_t sample) const;

  const ModularCase& x_;
  const ModularData& data_;
  int threads_;
  std::unique_ptr<BN_MONT_CTX, decltype(&BN_MONT_CTX_free)> shared_modulus_;
  std::vector<numbers::BigNumber> expected_;
};

}  // namespace cliffless::bench
