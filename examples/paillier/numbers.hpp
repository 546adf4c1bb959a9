// Between OpenSSL's numbers and the limbs that cliffless takes.
#pragma once

#include <openssl/bn.h>

#include <cliffless/powmod.hpp>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "../memory.hpp"

inline void check(int status) {
  if (status <= 0) throw std::runtime_error("a call of OpenSSL failed");
}

class Number {
 public:
  explicit Number(std::int64_t value = 0) {
    check(number_ != nullptr && BN_set_word(get(), std::abs(value)) == 1);
    BN_set_negative(get(), value < 0 ? 1 : 0);
  }

  [[nodiscard]] BIGNUM* get() const { return number_.get(); }

 private:
  std::unique_ptr<BIGNUM, decltype(&BN_clear_free)> number_{BN_new(), BN_clear_free};
};

inline BN_CTX* temporaries() {
  static const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> all(BN_CTX_new(), BN_CTX_free);
  check(all != nullptr);
  return all.get();
}

/// For a function of OpenSSL's that writes to its first argument.
template <class Function, class... Arguments>
Number result_of(Function function, Arguments... arguments) {
  Number result;
  check(static_cast<bool>(function(result.get(), arguments...)));
  return result;
}

inline Number operator+(const Number& x, const Number& y) {
  return result_of(BN_add, x.get(), y.get());
}
inline Number operator*(const Number& x, const Number& y) {
  return result_of(BN_mul, x.get(), y.get(), temporaries());
}
inline Number operator%(const Number& x, const Number& y) {
  return result_of(BN_nnmod, x.get(), y.get(), temporaries());
}
inline Number inverse(const Number& x, const Number& modulus) {
  return result_of(BN_mod_inverse, x.get(), modulus.get(), temporaries());
}

/// Numbers of one width. On a GPU they stay in its memory until the host reads them.
class Batch {
 public:
  Batch(const cliffless::Context& context, std::int64_t count, std::int64_t limbs)
      : count_(count), limbs_(limbs), data_(allocate<std::uint32_t>(context, count * limbs)) {}

  /// A batch of one is shared by all items.
  Batch(const cliffless::Context& context, const Number& only)
      : Batch(context, 1, (BN_num_bits(only.get()) + 31) / 32) {
    set(0, only);
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] auto view() const {
    return cliffless::integers(data_.get(), limbs_).batched(count_);
  }

  void set(std::int64_t index, const Number& number) {
    check(BN_bn2lebinpad(number.get(), bytes_at(index), static_cast<int>(4 * limbs_)));
  }

  [[nodiscard]] Number get(std::int64_t index) const {
    Number number;
    check(BN_lebin2bn(bytes_at(index), static_cast<int>(4 * limbs_), number.get()) != nullptr);
    return number;
  }

 private:
  [[nodiscard]] unsigned char* bytes_at(std::int64_t index) const {
    return reinterpret_cast<unsigned char*>(&data_[index * limbs_]);
  }

  std::int64_t count_, limbs_;
  std::shared_ptr<std::uint32_t[]> data_;
};
