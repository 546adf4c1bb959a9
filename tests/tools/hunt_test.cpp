// The hunt, on a make-believe card whose cliffs are known.
#include "bench/hunt.hpp"

#include <regex>

#include "command.hpp"
#include "report/parameters.hpp"

namespace {

using namespace cliffless;
using bench::GemmCase;
using report::Result;

const bench::HuntingGround ground(256e6, 2e11);

/// `slowdown` is ours alone: the peer always takes twice the floor.
std::vector<Result> hunt(const std::function<double(const GemmCase&)>& slowdown) {
  bench::Hunt search(ground, 1, [&](const bench::Case& subject) {
    EXPECT_TRUE(ground.holds(subject));
    const auto* x = std::get_if<GemmCase>(&subject);
    if (x == nullptr) return Result{.op = "transpose", .label = label_of(subject)};
    const double floor = 2e-6 + x->bytes_moved() / 3e12;
    return Result{.op = x->is_gemv ? "gemv" : "gemm",
                  .label = x->label(),
                  .parameters = x->parameters(),
                  .bytes = x->bytes_moved(),
                  .floor_seconds = floor,
                  .ours = {"ours", Timing{.seconds = floor * slowdown(*x)}},
                  .peer = {"peer", Timing{.seconds = floor * 2}}};
  });
  for (int step = 0; step < 3000; ++step) search.step();
  return search.results();
}

TEST(Hunt, FindsNothingOnALevelCard) {
  const auto results = hunt([](const GemmCase&) { return 1.1; });
  const auto cliffs = find_cliffs(results, ground.large_bytes());
  EXPECT_GT(results.size(), 2000);
  EXPECT_EQ(cliffs.inefficient.size() + cliffs.drops.size() + cliffs.losses.size(), 0);
  std::set<std::string> labels;
  for (const Result& result : results) EXPECT_TRUE(labels.insert(result.label).second);
}

TEST(Hunt, FindsASeamAndGivesTheCommandForBothSides) {
  const auto results = hunt([](const GemmCase& x) { return x.k > 64 && x.k < 80 ? 3 : 1; });
  const auto cliffs = find_cliffs(results, ground.large_bytes());
  ASSERT_FALSE(cliffs.drops.empty() || cliffs.losses.empty() || cliffs.inefficient.empty());
  EXPECT_NEAR(cliffs.drops[0].depth, 3, 1e-9);
  const std::string text = cliffs_text(cliffs, {"cuda:1", {}, {}});
  EXPECT_TRUE(std::regex_search(
      text,
      std::regex(R"(3.00 .* cliffless bench gemm (\d+x\d+)x64 \1x65 --type .* --device cuda:1)")))
      << text;
}

TEST(Hunt, TakesNoSingleDisturbanceForALoss) {
  std::set<std::string> seen;
  const auto results =
      hunt([&](const GemmCase& x) { return seen.insert(x.label()).second ? 5 : 1; });
  EXPECT_EQ(find_cliffs(results, ground.large_bytes()).losses.size(), 0);
}

TEST(Hunt, DwellsWhereItHasFoundACliff) {
  const auto is_in_pit = [](const Result& x) {
    return text_of(x, "type") == "f64" && text_of(x, "ops") == "TN" && integer_of(x, "m") < 9;
  };
  const auto with_pit = hunt(
      [](const GemmCase& x) { return x.type == Type::f64 && x.ops == "TN" && x.m < 9 ? 5 : 1; });
  const auto level = hunt([](const GemmCase&) { return 1; });
  EXPECT_GT(std::ranges::count_if(with_pit, is_in_pit),
            3 * std::ranges::count_if(level, is_in_pit));
}

TEST(Hunt, ASeedDrawsTheSameCasesEverywhere) {
  bench::Random random(7);
  bench::Case subject;
  for (int step = 0; step < 200; ++step) subject = ground.vary(ground.draw(random), random);
  EXPECT_EQ(label_of(subject), "bf16 5263x5263x5263 NN batch 1 offset 1");
}

TEST(Hunt, KeepsToTheKindsAskedFor) {
  const auto expect_labels = [](const bench::GemmRequest& kinds, const char* pattern) {
    const bench::HuntingGround narrow(256e6, 2e11, kinds);
    const std::regex expected(pattern);
    bench::Random random(1);
    for (int step = 0; step < 300; ++step) {
      const std::string label = label_of(narrow.vary(narrow.draw(random), random));
      EXPECT_TRUE(std::regex_search(label, expected)) << label;
    }
  };
  expect_labels({.types = {Type::c64, Type::c128}}, "^c(64|128) ");
  expect_labels({.bias = true, .activations = {Activation::gelu}, .f32_result = true},
                "^b?f16 .* bias gelu to f32");
}

TEST_F(Command, HuntsAndWritesWhatItMeasured) {
  ASSERT_EQ(run("bench --hunt --seconds 0.1 --megabytes 1 --seed 3 --json found.json"), 0)
      << read("err");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "Losses to the peer: ", read("out"));
  EXPECT_EQ(run("compare found.json found.json"), 0);
  ASSERT_EQ(
      run("bench --hunt --seconds 0.1 --megabytes 1 --seed 3 --type c64 --bias --json found.json"),
      0);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, R"("bias":true)", read("found.json"));
  expect_refusal("bench --bias", 2, "requires --hunt");
  expect_refusal("bench --seconds 1", 2, "requires --hunt");
  expect_refusal("bench --hunt --megabytes 1e8", 1, "does not fit in memory");
}

}  // namespace
