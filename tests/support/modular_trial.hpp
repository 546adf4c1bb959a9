#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/modular_case.hpp"

namespace cliffless::test {

/// The arguments that lie in host memory whatever the device: 1 << argument for each.
using OnHost = unsigned;
inline constexpr OnHost all_on_host = 15;

/// A case's numbers in memory. Inputs end with their allocation, and the result has guard bands.
/// Gaps hold random bits. The case must outlive the trial.
class ModularTrial {
 public:
  ModularTrial(Device device, const ModularCase& x, OnHost on_host = 0);

  void run(const Context& context) const;
  [[nodiscard]] Plan plan(const Context& context) const;

  /// Puts back what a run changes.
  void restore();

  /// Whether the result and the status are those of one run, and nothing else has changed.
  [[nodiscard]] testing::AssertionResult is_right(std::span<const Number> expected) const;
  [[nodiscard]] testing::AssertionResult is_untouched() const;

  /// Runs it. With a zero modulus in host memory, passing is to be refused.
  [[nodiscard]] testing::AssertionResult passes(const Context& context,
                                                std::span<const Number> expected) const;

  [[nodiscard]] const cliffless_integers& view(Argument argument) const {
    return numbers_[argument].view;
  }

 private:
  struct Numbers {
    cliffless_integers view = {};
    std::int64_t start = 0;  ///< of the first number in the image
    std::vector<std::uint32_t> image;
    Buffer buffer;
    bool is_on_host = false;
  };

  [[nodiscard]] Numbers lay_out(Device device, Argument argument) const;
  template <class Powmod, class Mulmod, class Invmod, class IsPrime>
  auto call(const Context& context, Powmod power, Mulmod multiply, Mulmod add, Invmod invert,
            IsPrime is_prime) const;
  [[nodiscard]] std::int64_t first_failure(bool counts_inverses) const;
  [[nodiscard]] testing::AssertionResult holds(const std::vector<std::uint32_t>& result,
                                               std::int64_t status) const;

  const ModularCase& x_;
  std::array<Numbers, 4> numbers_;
  Buffer status_;
};

/// Checks the case against GMP. On a GPU, three times: in device memory, in host memory, and mixed.
testing::AssertionResult conforms(Device device, const ModularCase& x);

}  // namespace cliffless::test
