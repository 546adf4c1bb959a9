// The benchmark's cases, and that its check can fail.
#include <gtest/gtest.h>

#include <map>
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

TEST(RandomCases, AreThoseOfEarlierReleases) {
  EXPECT_EQ(random_cases(GemmRequest{}, 50, 7).back().label(), "f32 6x1x56 NN batch 321608");
  EXPECT_EQ(random_skinny_cases(GemmRequest{}, 50, 7).back().label(),
            "f32 5153x24793x8 TN batch 1");
  EXPECT_EQ(random_gemvs(GemmRequest{}, 50, 7).back().label(), "f64 630x101426 gemv T");
}

TEST(RandomCases, HaveAdjointsOnlyIfComplex) {
  std::map<Type, std::set<std::string>> ops;
  for (const GemmCase& gemm : random_cases(GemmRequest{.types = {Type::f32, Type::c64}}, 300, 5))
    ops[gemm.type].insert(gemm.ops);
  EXPECT_EQ(ops[Type::f32].size(), 4U);
  EXPECT_EQ(ops[Type::c64].size(), 9U);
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
  const GemmCase layer{
      .type = Type::f16, .m = 2, .n = 3, .k = 5, .batch = 10, .bias = true, .f32_result = true};
  EXPECT_EQ(layer.bytes_moved(), 10 * (2 * (10 + 15) + 4 * 6) + 4 * 2);
  EXPECT_EQ((GemmCase{.type = Type::c64, .m = 2, .n = 3, .k = 5}.operations()), 8 * 30);
}

/// Small, with a transposition and a beta.
GemmCase small(GemmCase gemm) {
  gemm.m = 3, gemm.n = 4, gemm.k = 2, gemm.batch = 5, gemm.beta = 0.5;
  gemm.ops = is_complex(gemm.type) ? "CC" : "TN";
  return gemm;
}

const std::vector<GemmCase> every_kind = {
    small({.type = Type::f32}),
    small({.type = Type::f64}),
    small({.type = Type::f16}),
    small({.type = Type::bf16}),
    small({.type = Type::c64, .offset = 1}),
    small({.type = Type::c128, .bias = true}),
    small({.type = Type::f64, .bias = true, .activation = Activation::gelu}),
    small({.type = Type::bf16, .activation = Activation::relu, .pointers = true}),
    small({.type = Type::f16, .offset = 3, .bias = true, .f32_result = true})};

TEST(Check, FindsAnySingleWrongElement) {
  const auto workbench = make_workbench(Context::cpu(), 1 << 20);
  for (const GemmCase& gemm : every_kind) {
    SCOPED_TRACE(gemm.label());
    EXPECT_LE(gemm.layout().bytes, gemm.bytes_at_most());
    const GemmData data(*workbench, gemm, 1);
    const auto [a, b, c] = data.views(0);
    EXPECT_FALSE(data.check().right);
    cliffless::gemm(Context::cpu(), a, b, c, data.options(0));
    EXPECT_TRUE(data.check().right);
    with_element(real_of(gemm.result_type()), [&]<class T>(T) {
      const Widened<T> slip =
          sizeof(T) == 2 ? 0.05 : 100 * std::numeric_limits<Widened<T>>::epsilon();
      const Storage stored = gemm.layout().c;
      const std::int64_t parts = size_of(stored.type) / sizeof(T);
      for (std::int64_t matrix = 0; matrix < gemm.batch; ++matrix) {
        T* first = static_cast<T*>(data.output().data) + matrix * stored.stride * parts;
        for (T& element : std::span(first, gemm.m * gemm.n * parts)) {
          const T right = std::exchange(element, T(static_cast<Widened<T>>(element) + slip));
          EXPECT_FALSE(data.check().right);
          element = right;
        }
      }
    });
  }
}

TEST(Check, MissesNoConjugationBiasOrActivation) {
  const auto workbench = make_workbench(Context::cpu(), 1 << 20);
  const auto passes = [&](const GemmCase& gemm, const auto& change) {
    const GemmData data(*workbench, small(gemm), 1);
    auto [a, b, c] = data.views(0);
    GemmOptions options = data.options(0);
    change(a, b, options);
    cliffless::gemm(Context::cpu(), a, b, c, options);
    return data.check(Epilogue::rough).right;
  };
  const GemmCase complex{.type = Type::c64};
  const GemmCase layer{.type = Type::bf16, .bias = true, .activation = Activation::gelu};
  for (const GemmCase& gemm : {complex, layer}) EXPECT_TRUE(passes(gemm, [](auto&...) {}));
  EXPECT_FALSE(passes(complex, [](auto& a, auto&, auto&) { a = a.conjugated(); }));
  EXPECT_FALSE(passes(complex, [](auto&, auto& b, auto&) { b = b.conjugated(); }));
  EXPECT_FALSE(passes(layer, [](auto&, auto&, auto& x) { x.bias.reset(); }));
  EXPECT_FALSE(passes(layer, [](auto&, auto&, auto& x) { x.activation = Activation::relu; }));
}

struct IdlePeer final : Peer {
  [[nodiscard]] std::string name() const override { return "idle"; }
  void gemm(const GemmOperands& /*operands*/) override {}
  void transpose(const TransposeOperands& /*operands*/) override {}
  void solve(const LinalgOperands& /*operands*/) override {}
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
