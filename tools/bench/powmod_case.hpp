// The rows of `cliffless bench powmod`.
#pragma once

#include <cstdint>
#include <string>

#include "cliffless/measure.hpp"

namespace cliffless::bench {

/// Moduli and exponents have exactly their bits, and bases are below their modulus.
struct PowmodCase {
  std::int64_t bits = 2048;
  std::int64_t exponent_bits = 2048;
  std::int64_t batch = 1;
  bool shares_base = false;
  bool shares_exponent = false;
  bool shares_modulus = false;
  bool secret = false;
  bool even = false;

  [[nodiscard]] std::int64_t limbs() const { return (bits + 31) / 32; }
  [[nodiscard]] std::int64_t exponent_limbs() const { return (exponent_bits + 31) / 32; }

  /// As --shared takes them.
  [[nodiscard]] std::string shared() const;
  [[nodiscard]] std::string label() const;

  /// Of the inputs and the results.
  [[nodiscard]] double bytes() const;

  /// Of 32 by 32 bits, in plain Montgomery exponentiations with the best fixed window.
  [[nodiscard]] double multiply_adds() const;
  [[nodiscard]] double floor_seconds(const Ceilings& ceilings) const;
};

/// A batch that fills the device, takes tenths of a second on a GPU, and has at most `bytes`.
std::int64_t usual_batch(PowmodCase x, const DeviceInfo& device, double bytes);

}  // namespace cliffless::bench
