// Drawing cases at random, and running many of them.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "support/device.hpp"
#include "support/gemm_case.hpp"
#include "support/random.hpp"

namespace cliffless::test {

enum class Sizes : std::uint8_t {
  small,  ///< m, n and k up to 64
  large,  ///< at least one past 64
  any,
};

enum class Layouts : std::uint8_t {
  dense,     ///< aligned and perhaps transposed
  blas,      ///< also padded, misaligned and broadcast
  pointers,  ///< at least one operand is a pointer array
  wild,      ///< any strides, and up to four batch dimensions
  any,
};

/// It depends only on CLIFFLESS_TEST_SEED and the running test's name.
Random random_for_this_test();

/// A quarter of them are complex, since those take longest to check.
Type random_type(Random& random);

/// Strided, misaligned, reversed, repeated, or none of those.
Layout random_bias_layout(Random& random);

/// Gives a share of the cases conjugations, complex or f16 scalars, a bias, an activation or a
/// wide c.
GemmCase with_extras(Random& random, GemmCase gemm_case);

GemmCase random_case(Random& random, Sizes sizes, Layouts layouts);

/// For a kernel's own tests: operands at an allocation's edge, values that may not be finite, and
/// scalars that leave the result exact.
void draw_edge_and_scalars(Random& random, GemmCase& x);

/// Thins the batch out until the case is quick to check.
GemmCase affordable(GemmCase gemm_case);

/// Cases drawn with random_for_this_test. There are `usual` of them on the CPU and three times as
/// many on a GPU, unless CLIFFLESS_TEST_CASES is set.
std::vector<GemmCase> draw_cases(Device device, std::int64_t usual,
                                 const std::function<GemmCase(Random&)>& draw);

/// It gives up after a few failures.
testing::AssertionResult all_pass(
    const std::vector<GemmCase>& cases,
    const std::function<testing::AssertionResult(const GemmCase&)>& check);

/// Whether gemm gets them all right. CLIFFLESS_TEST_CASES limits the run to a sample.
testing::AssertionResult all_conform(Device device, std::vector<GemmCase> cases);

}  // namespace cliffless::test
