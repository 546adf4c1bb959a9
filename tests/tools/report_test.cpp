#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/files.hpp"
#include "report/text.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

using testing::IsSubstring;

Run example_run() {
  Run run{"cliffless bench", {"cpu", {}, {}}};
  std::string_view("=A1, \"big\" \xff").copy(run.machine.info.name, 20);
  const Result good{.op = "gemm",
                    .label = "good",
                    .parameters = {{"m", std::int64_t{3}}, {"hot", true}},
                    .bytes = 4e6,
                    .floor_seconds = 1e-3,
                    .ours = {"staged", Timing{.seconds = 2e-3, .noisy = true}, 1e-7},
                    .peer = {"cuBLAS", Timing{.seconds = 8e-3}, 1e-7}};
  Result bad = good;
  bad.ours = {"staged", std::nullopt, HUGE_VAL, "the result is wrong"};
  run.results = {good, bad};
  return run;
}

TEST(Report, AFailedCaseHasNoTimeInJson) {
  const auto json = nlohmann::json::parse(to_json(example_run()));
  EXPECT_EQ(json["schema"], 1);
  EXPECT_EQ(json["results"][0]["m"], 3);
  EXPECT_EQ(json["results"][0]["seconds"], 2e-3);
  EXPECT_EQ(json["results"][0]["warnings"], nlohmann::json::array({"noisy"}));
  EXPECT_EQ(json["results"][1]["ok"], false);
  EXPECT_TRUE(json["results"][1]["seconds"].is_null());
  EXPECT_EQ(json["results"][1]["peer"]["seconds"], 8e-3);
}

TEST(Report, TextStaysTextInCsv) {
  EXPECT_PRED_FORMAT2(IsSubstring, "\n\"'=A1, \"\"big\"\" \xff\",gemm,3,true,true,staged,0.002,",
                      to_csv(example_run()));
}

TEST(Report, TheTableShowsFiguresAndFailures) {
  const auto results = example_run().results;
  const Table table(4, "cuBLAS");
  for (const char* figure :
       {"2.00 ms", "8.00 ms", "4.00x", "2.00 GB/s", "0.50", "1.0e-07", "noisy"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, figure, table.row(results[0]));
  }
  EXPECT_PRED_FORMAT2(IsSubstring, "FAILED: the result is wrong", table.row(results[1]));
  EXPECT_PRED_FORMAT2(IsSubstring, "1 of 2 cases FAILED", summary_text(results));
}

TEST(Report, UnitsRoundIntoTheNextPrefix) {
  EXPECT_EQ(format_seconds(999.7e-6), "1.00 ms");
  EXPECT_EQ(format_seconds(12.34e-6), "12.3 µs");
  EXPECT_EQ(format_bytes(512e6), "512 MB");
}

}  // namespace
}  // namespace cliffless::report
