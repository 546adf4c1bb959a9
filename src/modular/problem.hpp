// The modular operations in the one form that planners and back ends see.
#pragma once

#include <cstdint>
#include <string>

#include "modular/natural.hpp"
#include "modular/segments.hpp"

namespace cliffless {

enum class ModularOperation { powmod, mulmod, addmod, invmod, prodmod, is_probable_prime };

/// Numbers of 32-bit limbs, the least significant first. With no limbs, `data` is null.
template <class Limb>
struct ModularOperand {
  Limb* data = nullptr;
  int limbs = 0;
  std::int64_t stride = 0;  ///< in limbs; 0 if all items share one number
  const char* name = "";    ///< the argument's, for errors; empty if the operation has none

  [[nodiscard]] constexpr bool is_shared() const { return stride == 0; }
  [[nodiscard]] constexpr Limb* item(std::int64_t index) const { return data + index * stride; }
  [[nodiscard]] constexpr ModularOperand<const Limb> as_input() const {
    return {data, limbs, stride, name};
  }
};

using ModularInput = ModularOperand<const std::uint32_t>;
using ModularOutput = ModularOperand<std::uint32_t>;

constexpr modular::Natural natural_at(const ModularInput& operand, std::int64_t index) {
  return {operand.item(index), operand.limbs};
}

/// Of a prodmod, whose a and b have a number for each term.
struct ModularTerms {
  modular::Segments segments = {};
  std::int64_t longest = 0;  ///< no segment has more terms
  bool has_exponents = false;
  bool repeats_a = false, repeats_b = false;  ///< it has one segment's numbers, which all use

  // Only in a step (steps.hpp), whose items are pieces.
  std::int64_t chunk = 0;
  /// Terms with negative exponents have a second set of pieces, after the first.
  bool has_denominators = false;
};

/// result = a^b, a·b, a + b, 1/a or the product of a segment of a^b, all modulo the modulus; or
/// whether the modulus is prime. The result has at least the modulus's limbs, but for a verdict,
/// and either lies apart from an input or has its very limbs. In a batch of one, every input is
/// shared.
struct ModularProblem {
  ModularOperation operation = ModularOperation::powmod;
  std::int64_t count = 0;  ///< 0 only if there is a status to set; every `data` is then null
  ModularInput a = {}, b = {}, modulus = {};
  ModularOutput result = {};
  bool secret_exponent = false;
  bool signed_exponent = false;  ///< b is in two's complement
  /// Gets the index of the first item that has no result, or -1.
  std::int64_t* status = nullptr;
  std::int64_t first_index = 0;  ///< of item 0, in the caller's batch
  ModularTerms terms = {};
  /// An invmod with a signed exponent inverts only where b is negative, and leaves |b| here. Either
  /// this or its result may have no limbs.
  ModularOutput magnitudes = {};

  [[nodiscard]] constexpr bool inverts() const {
    return operation == ModularOperation::invmod || signed_exponent;
  }
};

/// At most `most` items, from `first` on.
ModularProblem items_from(const ModularProblem& problem, std::int64_t first, std::int64_t most);

/// These throw, with the index. What they read is in host memory.
void refuse_zero_modulus(const ModularProblem& problem);
void refuse_disordered_offsets(const modular::Segments& segments);

/// For a call that has ended with this status and has nowhere to put it.
void refuse_missing_inverse(const ModularProblem& problem, std::int64_t status);

std::string describe(const ModularProblem& problem);

}  // namespace cliffless
