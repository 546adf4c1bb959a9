// Every path of the CPU back end under every instruction set. The inputs are small integers, so
// sums are exact in any order and results compare equal.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "cliffless/cliffless.hpp"
#include "fenced_batch.hpp"

namespace cliffless::cpu_test {
namespace {

constexpr float nan = std::numeric_limits<float>::quiet_NaN();

struct Shape {
  std::int64_t m, n, k;
  std::array<std::int64_t, 2> batch = {1, 1};
};

template <class T>
double value_of(T element) {
  return static_cast<float>(element);
}

bool same(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

/// Gaps hold NaN, which must reach no result.
template <class T>
void fill(Random& random, const FencedBatch<T>& x, std::int64_t products, std::int64_t rows,
          std::int64_t cols) {
  std::ranges::fill(x.elements(), T(nan));
  if (rows * cols == 0) return;
  for (std::int64_t p = 0; p < products; ++p) {
    for (std::int64_t j = 0; j < cols; ++j) {
      for (std::int64_t i = 0; i < rows; ++i) x.at(p, i, j) = T(float(random.between(-4, 4)));
    }
  }
  if (random.one_in(4)) {
    x.at(products - 1, random.between(0, rows - 1), random.between(0, cols - 1)) =
        T(random.one_in(2) ? nan : std::numeric_limits<float>::infinity());
  }
}

template <class T>
void check(const Context& context, Random& random, const Shape& shape) {
  const auto [m, n, k, batch] = shape;
  const std::int64_t products = batch[0] * batch[1];
  const FencedBatch<T> a(random, m, k, batch, true);
  const FencedBatch<T> b(random, k, n, batch, true);
  const FencedBatch<T> c(random, m, n, batch, false);
  const double alpha = random.one_in(12) ? 0 : std::array{1.0, -0.5}[random.between(0, 1)];
  const double beta = std::array{0.0, 0.0, 1.0, -2.0}[random.between(0, 3)];
  fill(random, a, products, m, k);
  fill(random, b, products, k, n);
  std::ranges::fill(c.elements(), T(77.0F));
  for (std::int64_t i = 0; i < products * m * n; ++i) {
    c.at(i / (m * n), i % m, i / m % n) = T(beta == 0 ? nan : float(random.between(-4, 4)));
  }

  std::vector<T> expected(c.elements().begin(), c.elements().end());
  for (std::int64_t index = 0; index < products * m * n; ++index) {
    const auto [p, i, j] = std::array{index / (m * n), index % m, index / m % n};
    double sum = 0;
    for (std::int64_t l = 0; l < k && alpha != 0; ++l) {
      sum += value_of(a.at(p, i, l)) * value_of(b.at(p, l, j));
    }
    const T& old = c.at(p, i, j);
    const double result = alpha * sum + (beta != 0 ? beta * value_of(old) : 0);
    expected[&old - c.elements().data()] = T(static_cast<float>(result));
  }

  const std::conditional_t<sizeof(T) == 8, double, float> stored_alpha = alpha;
  const GemmOptions options{random.one_in(2) ? on_device(&stored_alpha) : alpha, beta};
  gemm(context, a.view(), b.view(), c.view(), options);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_PRED2(same, value_of(c.elements()[i]), value_of(expected[i]))
        << name_of(type_of<T>) << " m=" << m << " n=" << n << " k=" << k << " batch=" << products
        << " element " << i << ": "
        << plan_gemm(context, a.view(), b.view(), c.view(), options).reason;
  }
}

/// Sums two outer products into a dense c that starts and ends inside a cache line, in runs that
/// have one element between them. b is broadcast, which spares memory.
template <class T>
void check_streamed(int threads, std::int64_t m, std::int64_t n, std::int64_t runs) {
  constexpr std::int64_t k = 2;
  const std::int64_t bytes = std::int64_t{17 << 20} * threads;
  const std::int64_t count = bytes / ((m * k + k * n + m * n) * std::int64_t{sizeof(T)} * runs) + 1;
  const std::int64_t run_stride = count * m * n + 1;
  std::vector<T> a(runs * count * m * k);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = T(float(i % 23));
  const std::vector<T> b(k * n, T(1.0F));
  std::vector<T> c(runs * run_stride + 1, T(-1.0F));

  const Context context = Context::cpu({.threads = threads});
  const auto a_view =
      strided(a.data(), m, k, 1, m).batched(count, m * k).batched(runs, count * m * k);
  const auto b_view = strided(b.data(), k, n, 1, k).batched(count, 0).batched(runs, 0);
  const auto c_view = strided(&c[1], m, n, 1, m).batched(count, m * n).batched(runs, run_stride);
  const std::string reason = plan_gemm(context, a_view, b_view, c_view).reason;
  EXPECT_NE(reason.find("streaming") == reason.npos, reason.find("generic") == reason.npos)
      << reason;
  gemm(context, a_view, b_view, c_view);

  const T* result = c.data();
  for (std::int64_t p = 0; p < runs * count; ++p) {
    if (p % count == 0) {
      ASSERT_EQ(value_of(*result++), -1);
    }
    for (std::int64_t i = 0; i < m * n; ++i) {
      const T* row = &a[p * m * k + i % m];
      ASSERT_EQ(value_of(*result++), value_of(row[0]) + value_of(row[m])) << p << ": " << reason;
    }
  }
  EXPECT_EQ(value_of(c.back()), -1);
}

class CpuKernels : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { setenv("CLIFFLESS_CPU_ISA", GetParam(), 1); }
  void TearDown() override { unsetenv("CLIFFLESS_CPU_ISA"); }

  void check_all_types(const Shape& shape, int threads = 1) {
    const Context context = Context::cpu({.threads = threads});
    check<float>(context, random_, shape);
    check<double>(context, random_, shape);
    check<Half>(context, random_, shape);
    check<BFloat16>(context, random_, shape);
  }

  std::int64_t between(std::int64_t low, std::int64_t high) { return random_.between(low, high); }
  std::int64_t skewed_up_to(std::int64_t high) { return between(1, between(1, between(1, high))); }

 private:
  Random random_{1 + static_cast<unsigned>(testing::GTEST_FLAG(random_seed))};
};

TEST_P(CpuKernels, TinyProducts) {
  for (int i = 0; i < 500 && !HasFailure(); ++i) {
    check_all_types(
        {skewed_up_to(9), skewed_up_to(9), skewed_up_to(12), {between(1, 150), between(1, 3)}});
  }
}

TEST_P(CpuKernels, SmallProducts) {
  for (int i = 0; i < 400 && !HasFailure(); ++i) {
    check_all_types(
        {skewed_up_to(140), skewed_up_to(140), skewed_up_to(140), {between(1, 6), between(1, 3)}},
        i % 8 == 0 ? 3 : 1);
  }
}

TEST_P(CpuKernels, BatchesThatArePrefetched) {
  for (const std::int64_t side : {2, 7, 40}) {
    check_all_types({side, side + 1, side, {100'000 / (side * side), 3}});
  }
}

TEST_P(CpuKernels, BatchesThatAreStreamed) {
  check_streamed<float>(1, 1, 1, 1'021);
  check_streamed<double>(3, 7, 5, 2);
  check_streamed<Half>(1, 3, 3, 5);
  check_streamed<float>(1, 33, 19, 3);
}

TEST_P(CpuKernels, OneRowOrColumnPastWholeVectors) {
  for (int i = 0; i < 30 && !HasFailure(); ++i) {
    const std::int64_t ragged = 16 * between(1, 3) + 1;
    const std::int64_t other = between(12, 40);
    const bool tall = i % 2 == 0;
    check_all_types({tall ? ragged : other, tall ? other : ragged, between(16, 40), {20, 2}});
  }
}

TEST_P(CpuKernels, ThinProducts) {
  for (const int threads : {1, 5}) {
    for (const Shape& shape : {Shape{1, 1, 131'072},
                               {3, 2, 30'001, {2, 1}},
                               {20'011, 3, 3},
                               {2, 19'001, 5},
                               {700, 1, 611},
                               {4, 333, 1'200}}) {
      check_all_types(shape, threads);
    }
  }
}

TEST_P(CpuKernels, LargeProducts) {
  for (const int threads : {1, 5}) {
    for (const Shape& shape : {Shape{151, 131, 127},
                               {530, 43, 60, {2, 1}},
                               {55, 600, 49},
                               {20, 40, 1'500},
                               {300, 200, 1, {1, 3}}}) {
      check_all_types(shape, threads);
    }
  }
}

TEST_P(CpuKernels, ScalingAlone) {
  for (const int threads : {1, 5}) {
    for (const Shape& shape : {Shape{3, 5, 0, {40, 2}}, {1, 70'001, 0}, {301, 403, 0, {2, 1}}}) {
      check_all_types(shape, threads);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, CpuKernels, testing::Values("generic", "avx2", "avx512"),
                         [](const auto& test) { return std::string(test.param); });

TEST(CpuInstructionSet, AnUnknownOneIsRefused) {
  setenv("CLIFFLESS_CPU_ISA", "mmx", 1);
  EXPECT_THROW(Context::cpu(), Error);
  unsetenv("CLIFFLESS_CPU_ISA");
}

}  // namespace
}  // namespace cliffless::cpu_test
