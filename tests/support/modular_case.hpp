// A call with a result for each item, described apart from any memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/numbers.hpp"

namespace cliffless::test {

enum class Operation : std::uint8_t {
  powmod,
  secret_powmod,
  mulmod,
  addmod,
  signed_powmod,
  invmod,
  is_probable_prime
};

/// Those that have a result for any inputs, and use all three.
inline constexpr std::array all_operations = {Operation::powmod, Operation::secret_powmod,
                                              Operation::mulmod, Operation::addmod};

/// Indices of a call's arguments. a and b are the base and the exponent, or the factors. A
/// candidate for a prime is the modulus.
enum Argument : std::uint8_t { a_argument, b_argument, modulus_argument, result_argument };

inline constexpr std::array all_inputs = {a_argument, b_argument, modulus_argument};

using ModularItem = std::array<Number, 3>;

enum class Sharing : std::uint8_t { none, by_count, by_stride };

/// In limbs.
struct NumberLayout {
  int least_limbs = 0;  ///< it gets more if its numbers need them
  int gap = 0;
  int offset = 0;
  Sharing sharing = Sharing::none;  ///< a shared input is the first item's
};

struct ModularCase {
  Operation operation = Operation::powmod;
  std::vector<ModularItem> pool = {};
  /// The pool is repeated or cut to this. A prime pool keeps in step with no block or chunk.
  std::optional<std::int64_t> count = {};
  std::array<NumberLayout, 4> layouts = {};
  std::optional<Argument> in_place = {};  ///< the input that the result replaces
  bool has_status = false;

  [[nodiscard]] std::int64_t items() const { return count.value_or(std::ssize(pool)); }
  [[nodiscard]] const Number& input(Argument argument, std::int64_t index) const;
  [[nodiscard]] int limbs(Argument argument) const;
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] bool lacks_inverse(std::int64_t index) const;

  /// Shares the inputs whose bits are set: 1 << argument.
  void share(unsigned inputs, Sharing how = Sharing::by_count);
};

/// GMP's result for each item of the pool: zero where there is none.
std::vector<Number> expected_results(const ModularCase& x);

struct ItemSizes {
  std::int64_t modulus_bits;
  std::int64_t exponent_bits = 24;  ///< at most
  Parity parity = Parity::any;
};

/// A modulus of exactly its bits. Bases and factors fill its limbs, so some are above it.
ModularItem awkward_item(Random& random, Operation operation, const ItemSizes& sizes);

ModularCase awkward_case(Random& random, Operation operation, const ItemSizes& sizes, int pool);

}  // namespace cliffless::test
