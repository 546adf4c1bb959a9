#pragma once

#include "numbers/big_number.hpp"

namespace cliffless::numbers {

/// Each number is within the library's limits, and the modulus is not zero.
struct PowmodItem {
  Limbs base, exponent, modulus;
  bool is_exponent_negative = false;
};

}  // namespace cliffless::numbers
