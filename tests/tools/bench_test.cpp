// The benchmark's cases, and that its check can fail.
#include <gtest/gtest.h>

#include <set>

#include "bench/gemm_cases.hpp"
#include "bench/gemm_data.hpp"
#include "bench/gemm_job.hpp"
#include "bench/transpose_job.hpp"
#include "cliffless/gemm.hpp"

namespace cliffless::bench {
namespace {

TEST(RandomCases, FollowTheSeedAndCoverTheRange) {
  const auto cases = random_cases(GemmRequest{}, 400, 5);
  EXPECT_EQ(cases.back().label(), random_cases(GemmRequest{}, 400, 5).back().label());
  EXPECT_NE(cases.back().label(), random_cases(GemmRequest{}, 400, 6).back().label());
  std::set<std::tuple<Type, std::string, bool>> kinds;
  std::set<std::int64_t> sides;
  for (const GemmCase& gemm : cases) {
    kinds.emplace(gemm.type, gemm.ops, gemm.beta == 0);
    sides.insert({gemm.m, gemm.n, gemm.k});
    EXPECT_NEAR(gemm.layout().bytes, 512e6, 1e5);
    EXPECT_LE(gemm.layout().bytes, gemm.bytes_at_most());
  }
  EXPECT_EQ(kinds.size(), 4U * 4 * 2);
  EXPECT_EQ(*sides.begin(), 1);
  EXPECT_EQ(*sides.rbegin(), 64);
}

TEST(RandomCases, AreSkinnyInEveryWay) {
  std::set<std::array<bool, 3>> kinds;
  for (const GemmCase& gemm : random_skinny_cases(GemmRequest{}, 200, 5)) {
    kinds.insert({gemm.m <= 32, gemm.n <= 32, gemm.k <= 32});
    EXPECT_NEAR(gemm.layout().bytes, 512e6, 1e6) << gemm.label();
  }
  EXPECT_EQ(kinds.size(), 6U);
  EXPECT_FALSE(kinds.contains({false, false, false}) || kinds.contains({true, true, true}));
}

TEST(Cases, CountEachByteOnce) {
  EXPECT_EQ((GemmCase{.m = 2, .n = 3, .k = 5, .batch = 10, .pad = 7}.bytes_moved()),
            10 * 4 * (10 + 15 + 6));
  EXPECT_EQ((GemmCase{.type = Type::f16, .m = 2, .n = 3, .k = 5, .beta = 1}.bytes_moved()),
            2 * (10 + 15 + 12));
}

TEST(Check, FindsAnySingleWrongElement) {
  const auto workbench = make_workbench(Context::cpu(), 1 << 20);
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16}) {
    const GemmCase gemm{.type = type, .m = 3, .n = 4, .k = 2, .batch = 5, .ops = "TN", .beta = 0.5};
    const GemmData data(*workbench, gemm, 1);
    const auto [a, b, c] = data.views(0);
    EXPECT_FALSE(data.check().right);
    cliffless::gemm(Context::cpu(), a, b, c, {.beta = gemm.beta});
    EXPECT_TRUE(data.check().right);
    with_element(type, [&]<class T>(T) {
      const Widened<T> slip =
          sizeof(T) == 2 ? 0.05 : 100 * std::numeric_limits<Widened<T>>::epsilon();
      for (T& element : std::span(static_cast<T*>(data.output().data), 3 * 4 * 5)) {
        const T right = std::exchange(element, T(static_cast<Widened<T>>(element) + slip));
        EXPECT_FALSE(data.check().right) << name_of(type);
        element = right;
      }
    });
  }
}

struct IdlePeer final : Peer {
  [[nodiscard]] std::string name() const override { return "idle"; }
  void gemm(const GemmOperands& /*operands*/) override {}
  void transpose(const TransposeOperands& /*operands*/) override {}
};

TEST(Bench, GivesNoTimeToAPeerThatLeavesOurResultInPlace) {
  const Context cpu = Context::cpu();
  const report::Machine machine{"cpu", describe_device(cpu), {}};
  const auto workbench = make_workbench(cpu, 1 << 20);
  IdlePeer peer;
  for (const Job& job : {job_for(GemmCase{.m = 3, .n = 3, .k = 3, .hot = true}),
                         job_for(GemmCase{.m = 3, .n = 3, .k = 3, .beta = 1, .hot = true}),
                         job_for(TransposeCase{.rows = 3, .cols = 5, .hot = true})}) {
    const auto result = job.run({cpu, machine, *workbench, peer, 1e-3}, 1);
    EXPECT_TRUE(result.ok());
    EXPECT_FALSE(result.peer.timing);
    EXPECT_NE(result.peer.failure.find("wrong"), std::string::npos);
  }
}

}  // namespace
}  // namespace cliffless::bench
