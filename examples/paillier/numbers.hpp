// Between OpenSSL's numbers and the limbs that cliffless takes.
#pragma once

#include <openssl/bn.h>

#include <cliffless/powmod.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

inline void check(int status) {
  if (status <= 0) throw std::runtime_error("a call of OpenSSL failed");
}

class Number {
 public:
  Number() { check(number_ != nullptr); }

  [[nodiscard]] BIGNUM* get() const { return number_.get(); }

 private:
  std::unique_ptr<BIGNUM, decltype(&BN_clear_free)> number_{BN_new(), BN_clear_free};
};

/// Numbers of one width, in ordinary host memory.
class Batch {
 public:
  Batch(std::int64_t count, std::int64_t limbs) : limbs_(limbs), data_(count * limbs) {}
  Batch(const Number& only, std::int64_t limbs) : Batch(1, limbs) { set(0, only); }

  [[nodiscard]] std::int64_t count() const { return std::ssize(data_) / limbs_; }

  [[nodiscard]] auto view() { return cliffless::integers(data_.data(), limbs_).batched(count()); }
  [[nodiscard]] auto view() const {
    return cliffless::integers(data_.data(), limbs_).batched(count());
  }

  void set(std::int64_t index, const Number& number) {
    auto* bytes = reinterpret_cast<unsigned char*>(&data_[index * limbs_]);
    check(BN_bn2lebinpad(number.get(), bytes, static_cast<int>(4 * limbs_)));
  }

  [[nodiscard]] Number get(std::int64_t index) const {
    Number number;
    const auto* bytes = reinterpret_cast<const unsigned char*>(&data_[index * limbs_]);
    check(BN_lebin2bn(bytes, static_cast<int>(4 * limbs_), number.get()) != nullptr);
    return number;
  }

 private:
  std::int64_t limbs_;
  std::vector<std::uint32_t> data_;
};
