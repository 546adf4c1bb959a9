// The factor 2^k of an even modulus.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cliffless::modular {
class PieceTerms;
}

namespace cliffless::cpu {

using Limbs = std::span<const std::uint32_t>;

/// For a modulus odd_part·2^twos. Except in product(), branches and addresses depend on lengths,
/// and on no value.
class PowerOfTwoPart {
 public:
  using Words = std::vector<std::uint64_t>;

  PowerOfTwoPart(int twos, Limbs odd_part);

  /// A number that equals base^exponent modulo 2^twos.
  [[nodiscard]] Words power(Limbs base, Limbs exponent) const;

  /// The same for a product of powers.
  [[nodiscard]] Words product(const modular::PieceTerms& terms) const;

  /// `number` is a residue modulo the odd part, in at least the modulus's limbs. It becomes the
  /// residue modulo the whole that also equals `even_residue` modulo 2^twos.
  void combine(const Words& even_residue, std::span<std::uint32_t> number) const;

 private:
  int twos_;
  std::size_t words_;  ///< that hold 2^twos - 1
  Words odd_part_;
  Words inverse_;  ///< of the odd part, modulo 2^twos
};

}  // namespace cliffless::cpu
