// powmod and mulmod in the one form that planners and back ends see.
#pragma once

#include <cstdint>
#include <string>

#include "support/arithmetic.hpp"

namespace cliffless {

enum class ModularOperation { powmod, mulmod };

/// Numbers of 32-bit limbs, the least significant first. With no limbs, `data` is null.
template <class Limb>
struct ModularOperand {
  Limb* data = nullptr;
  int limbs = 0;
  std::int64_t stride = 0;  ///< in limbs; 0 if all items share one number
  const char* name = "";    ///< the argument's, for errors

  [[nodiscard]] CLIFFLESS_HOST_DEVICE bool is_shared() const { return stride == 0; }
  [[nodiscard]] CLIFFLESS_HOST_DEVICE constexpr Limb* item(std::int64_t index) const {
    return data + index * stride;
  }
};

using ModularInput = ModularOperand<const std::uint32_t>;
using ModularOutput = ModularOperand<std::uint32_t>;

/// result = a^b mod modulus, or a·b mod modulus. The result has at least the modulus's limbs, and
/// either lies apart from an input or has its very limbs. In a batch of one, every input is shared.
struct ModularProblem {
  ModularOperation operation = ModularOperation::powmod;
  std::int64_t count = 0;  ///< 0 only if there is a status to set; every `data` is then null
  ModularInput a = {}, b = {}, modulus = {};
  ModularOutput result = {};
  bool secret_exponent = false;
  std::int64_t* status = nullptr;  ///< gets the index of the first zero modulus, or -1
};

/// At most `most` items, from `first` on.
ModularProblem items_from(const ModularProblem& problem, std::int64_t first, std::int64_t most);

/// Throws, with its index, if an item's modulus is zero. The moduli are in host memory.
void refuse_zero_modulus(const ModularProblem& problem);

std::string describe(const ModularProblem& problem);

}  // namespace cliffless
