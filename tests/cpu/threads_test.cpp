// How the CPU back end lives beside a program's own use of OpenMP and OpenBLAS.
#include <cblas.h>
#include <gtest/gtest.h>
#include <omp.h>

#include <cfenv>
#include <thread>
#include <vector>

#include "products.hpp"

namespace cliffless::cpu_test {
namespace {

TEST(CpuThreads, OpenBlasServesTheLargeProduct) {
  EXPECT_EQ(large_product().plan(Context::cpu()).kernel, "openblas");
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
    large_product().compute(Context::cpu({.threads = threads}));
    EXPECT_EQ(openblas_get_num_threads(), openblas_threads);
    EXPECT_EQ(omp_get_max_threads(), openmp_threads);
  }
  openblas_set_num_threads(before);
}

TEST(CpuThreads, MoreThreadsThanOpenBlasHasBuffersGiveTheSameBitsInSilence) {
  const Context context = Context::cpu({.threads = 16});
  const std::vector<float> alone = large_product().compute(context);
  testing::internal::CaptureStderr();
  {
    std::vector<std::jthread> callers(12);
    for (auto& caller : callers) {
      caller = std::jthread([&] { EXPECT_EQ(large_product().compute(context), alone); });
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(CpuThreads, ACallInsideAParallelRegionGivesTheSameBits) {
  const Context context = Context::cpu({.threads = 8});
  const std::vector<float> outside = large_product().compute(context);
#pragma omp parallel num_threads(2)
  EXPECT_EQ(large_product().compute(context), outside);
}

TEST(CpuThreads, WorkersRoundAsTheCallerDoesNow) {
  const Context context = Context::cpu({.threads = 4});
  Product product = small_products();
  const std::vector<float> nearest = product.compute(context);
  std::fesetround(FE_UPWARD);
  std::vector<float> upward;
  // These workers are born with the new mode.
  std::jthread([&] { upward = product.compute(context); }).join();
  EXPECT_NE(upward, nearest);
  for (int call = 0; call < 100; ++call) EXPECT_TRUE(product.compute(context) == upward);
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace cliffless::cpu_test
