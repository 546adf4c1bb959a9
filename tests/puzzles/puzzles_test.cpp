// The parts of the puzzles that run on the host: their checks, their verdicts and their arithmetic.
#include <gtest/gtest.h>

#include "support/openssl.hpp"
#include "support/product.hpp"
#include "support/report.hpp"

namespace {

struct Products {
  std::size_t n;
  std::size_t columns;
  std::size_t count;
  std::vector<float> a = random_floats(count * n * n);
  std::vector<float> b = random_floats(count * n * columns);

  /// Summed in order and in single precision, which no kernel does less accurately.
  [[nodiscard]] std::vector<float> c() const {
    std::vector<float> result(b.size());
    for (std::size_t column = 0; column < count * columns; ++column) {
      const float* matrix = &a[column / columns * n * n];
      for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t row = 0; row < n; ++row)
          result[column * n + row] += matrix[k * n + row] * b[column * n + k];
      }
    }
    return result;
  }
};

TEST(Puzzles, TheProductCheckAcceptsRoundingAndNoWrongElement) {
  for (const Products& products :
       {Products{3, 3, 1000}, {30, 30, 20}, {16, 16, 1}, {256, 256, 1}, {64, 1, 1}, {2048, 1, 1}}) {
    SCOPED_TRACE(products.n);
    const ProductCheck check(products.a, products.b, products.n);
    const std::vector<float> right = products.c();
    EXPECT_TRUE(check.accepts(right));
    for (const std::size_t at : {std::size_t{0}, right.size() / 2, right.size() - 1}) {
      for (const float change : {0.05F, NAN}) {
        std::vector<float> wrong = right;
        wrong[at] += change;
        EXPECT_FALSE(check.accepts(wrong)) << change << " at " << at;
      }
    }
  }
}

TEST(Puzzles, TheProductCheckNoticesAMissedTransposition) {
  const Products products{3, 3, 1000};
  EXPECT_FALSE(ProductCheck(products.a, transposes(products.b, 3), 3).accepts(products.c()));
}

TEST(Puzzles, EachMatrixIsTransposedInItsPlace) {
  EXPECT_EQ(transposes({1, 2, 3, 4, 5, 6, 7, 8}, 2), (std::vector<float>{1, 3, 2, 4, 5, 7, 6, 8}));
}

TEST(Puzzles, LongTextIsNotCutShort) {
  EXPECT_EQ(text("%200.1f", 2.5), std::string(197, ' ').append("2.5"));
}

TEST(Puzzles, VerdictsFollowTheTimes) {
  EXPECT_EQ(verdict(1, 2.5), "2.50 times as fast as");
  EXPECT_EQ(verdict(2.5, 1), "2.50 times as slow as");
  EXPECT_EQ(verdict(1, 1.04), "within 5% of");
  EXPECT_EQ(verdict(1.04, 1), "within 5% of");
}

template <int Bits>
void expect_openssls_powers() {
  Powers<Bits> powers(5);
  // The longest carries, and the ends of the exponent's range.
  std::ranges::fill(powers.moduli[0].limbs, ~0U);
  powers.bases[0] = powers.moduli[0];
  powers.bases[0].limbs[0] -= 2;
  powers.exponents[1] = {};
  std::ranges::fill(powers.exponents[2].limbs, ~0U);

  std::vector<Number<Bits>> expected(powers.bases.size());
  powers.by_openssl(expected);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Montgomery<Bits, 1> arithmetic(powers.moduli[i]);
    EXPECT_EQ(arithmetic.power(powers.bases[i], powers.exponents[i]), expected[i]) << i;
  }
}

TEST(Puzzles, OneThreadsPowersAreOpenSsls) {
  expect_openssls_powers<512>();
  expect_openssls_powers<2048>();
}

}  // namespace
