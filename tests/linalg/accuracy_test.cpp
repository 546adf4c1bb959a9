// Backward errors on hard matrices, and pivots and statuses beside LAPACK's.
#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/lapack_routines.hpp"
#include "linalg/matrix.hpp"

namespace cliffless::test {
namespace {

using enum linalg::Operation;

enum class Kind { random, ill_conditioned, badly_scaled, huge, tiny, repeated_eigenvalues };
constexpr std::array kinds = {Kind::random,       Kind::ill_conditioned,
                              Kind::badly_scaled, Kind::huge,
                              Kind::tiny,         Kind::repeated_eigenvalues};

template <class T>
class Accuracy : public PlaceTest {
 protected:
  using Real = RealOf<T>;
  static constexpr long double epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr int routine = 2 * int{!std::is_same_v<T, Real>} + int{sizeof(Real) == 8};

  /// LAPACK's own tests allow 30 times side·epsilon.
  static void expect_small(long double error, long double scale, int side) {
    EXPECT_LE(error, 4 * side * epsilon * scale);
  }

  static void expect_solved(const Matrix<T>& a, const Matrix<T>& x, const Matrix<T>& b) {
    expect_small(distance(a * x, b), norm(a) * norm(x), a.rows);
  }

  /// A product of reflections.
  Matrix<Wide> unitary(int n) {
    Matrix<Wide> product = identity<Wide>(n);
    for (int reflection = 0; reflection < 3; ++reflection) {
      const Matrix<T> v = random_matrix<T>(n, 1, random_);
      const Matrix<Wide> outer = v * adjoint(v);
      const long double factor = 2 / std::pow(norm(v), 2);
      product = product * Matrix<Wide>::of(n, n, [&](int i, int j) {
                  return Wide(i == j) - factor * outer(i, j);
                });
    }
    return product;
  }

  Matrix<T> draw(Kind kind, int n, bool is_positive_definite) {
    const auto singular_value = [&](int i) -> long double {
      if (kind == Kind::ill_conditioned)
        return std::pow(300 * epsilon, 1.0L * i / std::max(n - 1, 1));
      return kind == Kind::repeated_eigenvalues ? 1 + i % 2 : 1 + 0.37L * i;
    };
    const Matrix<Wide> left = unitary(n);
    const Matrix<Wide> a =
        Matrix<Wide>::of(n, n, [&](int i, int j) { return left(i, j) * singular_value(j); }) *
        adjoint(is_positive_definite ? left : unitary(n));
    // The squares of huge and tiny elements are out of range.
    const long double extreme = std::pow(std::numeric_limits<Real>::max() * 1.0L, 0.35L);
    const auto scale = [&](int i) {
      if (kind == Kind::badly_scaled) return std::pow(10.0L, 3 * (i % 3 - 1));
      if (kind == Kind::huge) return extreme;
      return kind == Kind::tiny ? 1 / extreme : 1;
    };
    Matrix<T> x = Matrix<T>::of(n, n, [&](int i, int j) { return scale(i) * a(i, j) * scale(j); });
    if (!is_positive_definite) return x;
    return Matrix<T>::of(
        n, n, [&](int i, int j) { return (Wide(x(i, j)) + std::conj(Wide(x(j, i)))) / 2.0L; });
  }

  template <class Check>
  void for_each_matrix(bool is_positive_definite, const Check& check) {
    for (const int n : place().sides) {
      for (const Kind kind : kinds) {
        SCOPED_TRACE(testing::Message() << "side " << n << ", kind " << static_cast<int>(kind));
        check(draw(kind, n, is_positive_definite), n);
      }
    }
  }

  /// What must not be read is NaN.
  static Matrix<T> only_triangle(const Matrix<T>& a, bool is_upper, bool has_diagonal = true) {
    return Matrix<T>::of(a.rows, a.cols, [&](int i, int j) {
      const bool is_read = i == j ? has_diagonal : (i < j) == is_upper;
      return is_read ? Wide(a(i, j)) : Wide(NAN, NAN);
    });
  }

  void expect_lu_as_lapack(const Matrix<T>& a) {
    const int n = a.rows;
    Matrix<T> lu(n, n), theirs = a;
    Matrix<int> pivots(n, 1), their_pivots(n, 1);
    Info info, their_info;
    run({lu_factor, a.view(), {}, pivots.view(), lu.view()}, info.with());
    std::array{sgetrf_, dgetrf_, cgetrf_, zgetrf_}[routine](
        &n, &n, theirs.elements.data(), &n, their_pivots.elements.data(), &their_info.value);
    EXPECT_EQ(pivots.elements, their_pivots.elements);
    EXPECT_EQ(info.value, their_info.value);
    expect_small(distance(lu, theirs), 10 * norm(theirs), n);
  }

  std::mt19937 random_{24};  // NOLINT(bugprone-random-generator-seed)
};

TYPED_TEST_SUITE(Accuracy, NumberTypes);

TYPED_TEST(Accuracy, CholeskyAndItsSolve) {
  using M = Matrix<TypeParam>;
  this->for_each_matrix(true, [this](const M& a, int n) {
    for (const bool upper : {false, true}) {
      M factor(n, n, 7), x(n, 3);
      Info info;
      run({cholesky, this->only_triangle(a, upper).view(), {}, {}, factor.view()},
          info.with({.upper = upper}));
      ASSERT_EQ(info.value, 0);
      this->expect_small(distance(upper ? adjoint(factor) * factor : factor * adjoint(factor), a),
                         norm(a), n);
      const M b = random_matrix<TypeParam>(n, 3, this->random_);
      run({cholesky_solve, this->only_triangle(factor, upper).view(), b.view(), {}, x.view()},
          {.upper = upper});
      this->expect_solved(a, x, b);
    }
  });
}

TYPED_TEST(Accuracy, LuAndItsSolves) {
  using M = Matrix<TypeParam>;
  using linalg::System;
  this->for_each_matrix(false, [this](const M& a, int n) {
    M lu(n, n), permuted = a, x(n, 2);
    Matrix<int> pivots(n, 1);
    run({lu_factor, a.view(), {}, pivots.view(), lu.view()});
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) std::swap(permuted(k, j), permuted(pivots(k, 0) - 1, j));
    }
    const M l = M::of(n, n, [&](int i, int j) { return i > j ? Wide(lu(i, j)) : Wide(i == j); });
    const M u = M::of(n, n, [&](int i, int j) { return i <= j ? Wide(lu(i, j)) : 0; });
    this->expect_small(distance(l * u, permuted), norm(a), n);

    const M b = random_matrix<TypeParam>(n, 2, this->random_);
    for (const System system : {System::plain, System::transposed, System::adjoint}) {
      run({lu_solve, lu.view(), b.view(), pivots.view(), x.view()}, {.system = system});
      this->expect_solved(system == System::plain ? a : transposed(a, system == System::adjoint), x,
                          b);
    }
  });
}

TYPED_TEST(Accuracy, SolveAndInverse) {
  using M = Matrix<TypeParam>;
  this->for_each_matrix(false, [this](const M& a, int n) {
    // More right-hand sides than are taken at once.
    const M b = random_matrix<TypeParam>(n, n == 9 ? 131 : 11, this->random_);
    M x(n, b.cols), inverse(n, n);
    run({solve, a.view(), b.view(), {}, x.view()});
    this->expect_solved(a, x, b);
    run({inv, a.view(), {}, {}, inverse.view()});
    this->expect_solved(a, inverse, identity<TypeParam>(n));
    Matrix<int> pivots(n, 1);
    run({lu_factor, a.view(), {}, pivots.view(), inverse.view()});
    run({lu_inv, inverse.view(), {}, pivots.view(), inverse.view()});
    this->expect_solved(a, inverse, identity<TypeParam>(n));
  });
}

TYPED_TEST(Accuracy, EveryFormOfTriangularSolve) {
  using M = Matrix<TypeParam>;
  for (const int n : place().sides) {
    for (int form = 0; form < 16; ++form) {
      SCOPED_TRACE(testing::Message() << "side " << n << ", form " << form);
      const bool upper = (form & 1) != 0, unit = (form & 2) != 0, right = (form & 4) != 0;
      const M full = random_matrix<TypeParam>(n, n, this->random_);
      const M a = M::of(n, n, [&](int i, int j) {
        if (i == j) return unit ? 1 : Wide(full(i, i)) + 2.0L;
        return (i < j) == upper ? Wide(full(i, j)) : 0;
      });
      const M given = this->only_triangle(a, upper, !unit), stored = adjoint(given);
      const M b = random_matrix<TypeParam>(right ? 3 : n, right ? n : 3, this->random_);
      M x(b.rows, b.cols);
      run({solve_triangular,
           form < 8 ? given.view() : stored.view().adjoint(),
           b.view(),
           {},
           x.view()},
          {.upper = upper, .unit_diagonal = unit, .right_side = right});
      this->expect_small(distance(right ? x * a : a * x, b), norm(a) * norm(x), n);
    }
  }
}

TYPED_TEST(Accuracy, Eigenvalues) {
  using M = Matrix<TypeParam>;
  this->for_each_matrix(true, [this](M a, int n) {
    const TypeParam shift = a(0, 0);  // makes it indefinite
    for (int i = 0; i < n; ++i) a(i, i) -= shift;
    Matrix<RealOf<TypeParam>> values(n, 1), alone(n, 1);
    M vectors(n, n);
    run({eigh, this->only_triangle(a, n % 2 == 0).view(), {}, {}, vectors.view(), values.view()},
        {.upper = n % 2 == 0});
    EXPECT_TRUE(std::ranges::is_sorted(values.elements));
    const auto stretched = Matrix<Wide>::of(
        n, n, [&](int i, int j) { return Wide(vectors(i, j)) * Wide(values(j, 0)); });
    this->expect_small(distance(a * vectors, stretched), norm(a), n);
    this->expect_small(distance(adjoint(vectors) * vectors, identity<Wide>(n)), std::sqrt(n), n);
    run({eigh, a.view(), {}, {}, {}, alone.view()});
    this->expect_small(distance(alone, values), norm(a), n);
  });
}

TYPED_TEST(Accuracy, DeterminantsOfPermutedTriangles) {
  using M = Matrix<TypeParam>;
  for (const int n : place().sides) {
    const M full = random_matrix<TypeParam>(n, n, this->random_);
    // The rows are rotated by one, which takes n − 1 swaps.
    const M a = M::of(n, n, [&](int i, int j) {
      return (i + 1) % n <= j ? Wide(full((i + 1) % n, j)) * 2.7L : 0;
    });
    Wide expected = n % 2 == 0 ? -1 : 1;
    for (int i = 0; i < n; ++i) expected *= Wide(a((i + n - 1) % n, i));
    M determinant(1, 1), sign(1, 1);
    Matrix<RealOf<TypeParam>> logarithm(1, 1);
    run({det, a.view(), {}, {}, determinant.view()});
    run({slogdet, a.view(), {}, {}, sign.view(), logarithm.view()});
    this->expect_small(std::abs(Wide(determinant(0, 0)) - expected), std::abs(expected), n);
    this->expect_small(std::abs(Wide(sign(0, 0)) - expected / std::abs(expected)), 1, n);
    this->expect_small(std::abs(logarithm(0, 0) - std::log(std::abs(expected))), 2, n);
  }
}

TYPED_TEST(Accuracy, ADeterminantDoesNotOverflowOnTheWay) {
  using Part = RealOf<TypeParam>;
  constexpr int exponent = std::numeric_limits<Part>::max_exponent - 4;
  for (const int n : {8, 40}) {
    auto a = identity<TypeParam>(n);
    for (int i = 0; i < n; ++i) a(i, i) = std::ldexp(Part{1}, i < n / 2 ? exponent : -exponent);
    Matrix<TypeParam> result(1, 1);
    run({det, a.view(), {}, {}, result.view()});
    EXPECT_EQ(result(0, 0), TypeParam(1));

    Matrix<Part> logarithm(1, 1);
    run({slogdet,
         Matrix<TypeParam>::of(n / 2, n / 2, a).view(),
         {},
         {},
         result.view(),
         logarithm.view()});
    const long double expected = 0.5L * n * exponent * std::log(2.0L);
    EXPECT_EQ(result(0, 0), TypeParam(1));
    this->expect_small(std::abs(logarithm(0, 0) - expected), expected, 1);
  }
}

TYPED_TEST(Accuracy, PivotsAtTheEndsOfTheRange) {
  using M = Matrix<TypeParam>;
  using Limits = std::numeric_limits<RealOf<TypeParam>>;
  for (const int n : {2, 12}) {
    for (const long double part : {Limits::min() / 64, Limits::max() / 4 * 3}) {
      const M a = M::of(n, n, [&](int i, int j) { return i == j ? Wide(part, part) : 0; });
      M x(n, n);
      run({solve, a.view(), a.view(), {}, x.view()});
      this->expect_small(distance(x, identity<TypeParam>(n)), 1, n);
    }
  }
}

TYPED_TEST(Accuracy, PivotsAndInfoAreLapacks) {
  using M = Matrix<TypeParam>;
  for (const int n : place().sides) {
    SCOPED_TRACE(n);
    M a = random_matrix<TypeParam>(n, n, this->random_);
    this->expect_lu_as_lapack(a);
    // Every column has a tie, and the arithmetic is exact.
    this->expect_lu_as_lapack(
        M::of(n, n, [](int i, int j) { return i >= j ? 1 - 2 * (i % 2) : 0; }));
    for (int i = 0; i < n; ++i) a(i, n / 2) = a(i, n - 1) = 0;
    this->expect_lu_as_lapack(a);

    M indefinite = positive_definite<TypeParam>(n, this->random_), factor(n, n);
    indefinite(n / 2, n / 2) = -1;
    Info info, theirs;
    run({cholesky, indefinite.view(), {}, {}, factor.view()}, info.with());
    std::array{spotrf_, dpotrf_, cpotrf_, zpotrf_}[this->routine](
        "L", &n, indefinite.elements.data(), &n, &theirs.value, 1);
    EXPECT_EQ(info.value, n / 2 + 1);
    EXPECT_EQ(info.value, theirs.value);
    EXPECT_TRUE(is_all_nan(factor));
  }
}

TYPED_TEST(Accuracy, ASingularMatrixGivesItsInfoAndNan) {
  using M = Matrix<TypeParam>;
  for (const int n : {3, 12, place().sides.back()}) {
    M a = identity<TypeParam>(n);
    a(1, 1) = 0;
    const M b(n, 2, 1);
    Matrix<int> pivots(n, 1);
    std::iota(pivots.elements.begin(), pivots.elements.end(), 1);
    const auto expect_failure = [&](int expected, int cols, const auto& call) {
      M x(n, cols);
      Info info;
      call(x.view(), info.with());
      EXPECT_EQ(info.value, expected);
      EXPECT_TRUE(is_all_nan(x));
    };
    for (const auto operation : {solve, solve_triangular, cholesky_solve})
      expect_failure(2, 2, [&](auto x, const auto& options) {
        run({operation, a.view(), b.view(), {}, x}, options);
      });
    expect_failure(2, n,
                   [&](auto x, const auto& options) { run({inv, a.view(), {}, {}, x}, options); });
    const auto by_factors = [&](auto x, const auto& options) {
      run({lu_solve, a.view(), b.view(), pivots.view(), x}, options);
    };
    expect_failure(2, 2, by_factors);
    for (const int outside : {0, n + 1}) {
      pivots(0, 0) = outside;
      expect_failure(-1, 2, by_factors);
    }

    M sign(1, 1, 7);
    Matrix<RealOf<TypeParam>> logarithm(1, 1);
    run({slogdet, a.view(), {}, {}, sign.view(), logarithm.view()});
    EXPECT_EQ(sign(0, 0), TypeParam(0));
    EXPECT_EQ(logarithm(0, 0), -INFINITY);
  }
}

TYPED_TEST(Accuracy, TwoEqualRowsAreSingular) {
  for (const int n : {2, 5, 8}) {
    for (int trial = 0; trial < 20; ++trial) {
      auto a = random_matrix<TypeParam>(n, n, this->random_);
      for (int j = 0; j < n; ++j) a(n - 1, j) = a(0, j);
      Info info;
      run({inv, a.view(), {}, {}, a.view()}, info.with());
      EXPECT_EQ(info.value, n);
    }
  }
}

TYPED_TEST(Accuracy, LikeLapackLeavesTheOtherTriangleAndWhatSucceeded) {
  for (const int n : {3, 12, place().sides.back()}) {
    auto a = identity<TypeParam>(n), x = Matrix<TypeParam>(n, 1, 6);
    a(0, 0) = 4;
    a(0, 1) = 7;
    a(n - 1, n - 1) = 0;
    Info info;
    run({cholesky, a.view(), {}, {}, a.view()}, info.with({.like_lapack = true}));
    EXPECT_EQ(info.value, n);
    EXPECT_EQ(a(0, 0), TypeParam(2));
    EXPECT_EQ(a(0, 1), TypeParam(7));
    a(n - 1, n - 1) = 0;
    run({solve_triangular, a.view(), x.view(), {}, x.view()},
        info.with({.like_lapack = true, .alpha = 2}));
    EXPECT_EQ(info.value, n);
    EXPECT_EQ(x(0, 0), TypeParam(6));
    EXPECT_FALSE(std::isfinite(std::abs(x(n - 1, 0))));
  }
}

TYPED_TEST(Accuracy, MatricesOfSideZeroSucceed) {
  Matrix<TypeParam> nothing(0, 0), determinant(1, 1, 7);
  Matrix<RealOf<TypeParam>> values(0, 1);
  Info info;
  run({eigh, nothing.view(), {}, {}, nothing.view(), values.view()}, info.with());
  EXPECT_EQ(info.value, 0);
  run({det, nothing.view(), {}, {}, determinant.view()});
  EXPECT_EQ(determinant(0, 0), TypeParam(1));
}

TYPED_TEST(Accuracy, NanAndInfinityEndAndAreNotHidden) {
  using M = Matrix<TypeParam>;
  for (const int n : {3, 12, place().sides.back()}) {
    for (const float poison : {NAN, INFINITY}) {
      M a = positive_definite<TypeParam>(n, this->random_), result(n, n), determinant(1, 1);
      a(2, 1) = a(1, 2) = poison;
      Matrix<RealOf<TypeParam>> values(n, 1);
      Info info;
      run({eigh, a.view(), {}, {}, result.view(), values.view()}, info.with());
      EXPECT_EQ(info.value, 1);
      EXPECT_TRUE(is_all_nan(values) && is_all_nan(result));
      run({cholesky, a.view(), {}, {}, result.view()}, info.with());
      EXPECT_EQ(info.value, 3);
      run({det, a.view(), {}, {}, determinant.view()});
      EXPECT_FALSE(std::isfinite(std::abs(determinant(0, 0))));
    }
  }
}

}  // namespace
}  // namespace cliffless::test
