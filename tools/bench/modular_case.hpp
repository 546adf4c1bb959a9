// The rows of `cliffless bench powmod`, and of the other modular operations.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cliffless/measure.hpp"

namespace cliffless::bench {

enum class ModularOperation { powmod, mulmod, addmod, invmod, prodmod, is_probable_prime };

inline constexpr std::array modular_names = {"powmod", "mulmod",  "addmod",
                                             "invmod", "prodmod", "is_probable_prime"};

std::optional<ModularOperation> modular_operation_called(std::string_view name);

/// A second factor or term takes the exponent's place, and a candidate the modulus's.
///
/// Moduli and exponents have exactly their bits, and bases are below their modulus.
struct ModularCase {
  ModularOperation operation = ModularOperation::powmod;
  std::int64_t bits = 2048;
  std::int64_t exponent_bits = 2048;
  std::int64_t batch = 1;
  std::int64_t terms = 1;  ///< for each result. A shared base or exponent has so many too
  bool shares_base = false;
  bool shares_exponent = false;
  bool shares_modulus = false;
  bool secret = false;
  bool even = false;

  [[nodiscard]] std::int64_t limbs() const { return (bits + 31) / 32; }
  [[nodiscard]] std::int64_t exponent_limbs() const { return (exponent_bits + 31) / 32; }

  [[nodiscard]] std::int64_t bases() const;
  [[nodiscard]] std::int64_t exponents() const { return terms * (shares_exponent ? 1 : batch); }
  [[nodiscard]] std::int64_t result_limbs() const;
  [[nodiscard]] bool has_exponents() const;
  [[nodiscard]] const char* name() const { return modular_names[static_cast<int>(operation)]; }

  /// As --shared takes them.
  [[nodiscard]] std::string shared() const;
  [[nodiscard]] std::string label() const;

  /// Of the inputs and the results.
  [[nodiscard]] double bytes() const;

  /// Of 32 by 32 bits, by the plain methods that docs/bench.md names.
  [[nodiscard]] double multiply_adds() const;
  [[nodiscard]] double floor_seconds(const Ceilings& ceilings) const;
};

/// A batch that fills the device, takes tenths of a second on a GPU, and has at most `bytes`.
std::int64_t usual_batch(ModularCase x, const DeviceInfo& device, double bytes);

}  // namespace cliffless::bench
