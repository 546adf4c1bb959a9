// How the CPU back end lives beside a program's own use of OpenMP and OpenBLAS.
#include <cblas.h>
#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "cliffless/cliffless.hpp"

namespace cliffless::cpu_test {
namespace {

/// A product that OpenBLAS serves, whose bits depend on the order of its sums.
std::vector<float> large_product(const Context& context) {
  constexpr std::int64_t side = 70;
  constexpr std::int64_t depth = 1'100;
  std::minstd_rand engine(1);
  std::vector<float> a(side * depth);
  std::ranges::generate(a, [&] { return std::uniform_real_distribution(-1.0F, 1.0F)(engine); });
  std::vector<float> c(side * side);
  const auto view = col_major(a.data(), side, depth);
  const auto result = col_major(c.data(), side, side);
  EXPECT_EQ(plan_gemm(context, view, view.transposed(), result).kernel, "openblas");
  gemm(context, view, view.transposed(), result);
  return c;
}

TEST(CpuThreads, TheDefaultIsOpenMps) {
  EXPECT_EQ(Context::cpu().threads(), omp_get_max_threads());
}

TEST(CpuThreads, TheProgramsSettingsSurvive) {
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(3);
  const int openblas_threads = openblas_get_num_threads();
  const int openmp_threads = omp_get_max_threads();
  for (const int threads : {1, 2}) {
    large_product(Context::cpu({.threads = threads}));
    EXPECT_EQ(openblas_get_num_threads(), openblas_threads);
    EXPECT_EQ(omp_get_max_threads(), openmp_threads);
  }
  openblas_set_num_threads(before);
}

TEST(CpuThreads, MoreThreadsThanOpenBlasHasBuffersGiveTheSameBitsInSilence) {
  const Context context = Context::cpu({.threads = 16});
  const std::vector<float> alone = large_product(context);
  testing::internal::CaptureStderr();
  {
    std::vector<std::jthread> callers(12);
    for (auto& caller : callers) {
      caller = std::jthread([&] { EXPECT_EQ(large_product(context), alone); });
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(CpuThreads, ACallInsideAParallelRegionGivesTheSameBits) {
  const Context context = Context::cpu({.threads = 8});
  const std::vector<float> outside = large_product(context);
#pragma omp parallel num_threads(2)
  EXPECT_EQ(large_product(context), outside);
}

}  // namespace
}  // namespace cliffless::cpu_test
