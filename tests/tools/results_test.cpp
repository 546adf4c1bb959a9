// `cliffless report` and `cliffless compare`, on files that `cliffless bench` wrote.
#include <nlohmann/json.hpp>
#include <random>

#include "command.hpp"
#include "report/files.hpp"
#include "report/parameters.hpp"

namespace {

using nlohmann::json;
using testing::IsSubstring;

class Results : public Command {
 protected:
  /// From the first release, and never rewritten.
  static json stored() { return json::parse(std::ifstream(CLIFFLESS_SAMPLES "/schema-1.json")); }

  int compare(const json& after, const std::string& flags = "") {
    write("old.json", stored().dump());
    write("new.json", after.dump());
    return run("compare old.json new.json " + flags);
  }

  static json with_time(double factor, double spread = 0) {
    json changed = stored();
    json& first = changed["results"][0];
    first["seconds"] = factor * first["seconds"].get<double>();
    first["spread"] = spread;
    return changed;
  }

  void expect_in(const char* file, std::initializer_list<const char*> phrases) {
    for (const char* phrase : phrases) EXPECT_PRED_FORMAT2(IsSubstring, phrase, read(file));
  }
};

TEST_F(Results, OfTheFirstSchemaOpenWhole) {
  const auto run = cliffless::report::read_json(CLIFFLESS_SAMPLES "/schema-1.json");
  std::vector<std::string> cases;
  cases.reserve(run.results.size());
  for (const auto& result : run.results) cases.push_back(arguments_of(result));
  EXPECT_EQ(
      cases,
      (std::vector<std::string>{
          "gemm 3x3x3 --type f32 --batch 4740740 --ops NN",
          "gemm 4x4x4 --type f32 --batch 2666666 --ops NN",
          "gemm 8x4x7 --type f16 --batch 1684210 --ops NT --pointers",
          "gemv 64x64 --type f32 --batch 1 --ops N", "transpose 2048x2048 --type f32 --batch 1",
          "powmod --bits 2048 --exponent-bits 2048 --batch 101376 --shared modulus,base"}));
  EXPECT_EQ(seconds_of(run.results[0].ours), stored()["results"][0]["seconds"].get<double>());
  EXPECT_STREQ(run.machine.info.name, "NVIDIA H100 80GB HBM3");
}

TEST_F(Results, AreDrawnOnAPageInWhichNamesStayText) {
  json results = stored();
  const std::string hostile = "</code><img src=x>\"\x1b";
  results["command"] = results["device"]["name"] = hostile;
  json& first = results["results"][0];
  first["type"] = first["kernel"] = first["peer"]["name"] = hostile;
  results["results"][1].update({{"ok", false}, {"seconds", nullptr}, {"failure", hostile}});
  write("results.json", results.dump());
  ASSERT_EQ(run("report results.json -o page.html"), 0) << read("err");
  expect_in("page.html",
            {"<h2>Speed", "<h2>Efficiency", "<h2>Roofline", "<h2>Cases", "<button>peer<",
             "1 of 6 cases FAILED", "&#60;/code&#62;&#60;img src=x&#62;&#34;\\x1b"});
  for (const char* text : {"<img", "href=", "url(", "\x1b", "nan", "inf\""})
    EXPECT_EQ(read("page.html").find(text), std::string::npos) << text;
}

TEST_F(Results, GiveAChartOfItsOwn) {
  write("results.json", stored().dump());
  ASSERT_EQ(run("report results.json -o chart.svg"), 0);
  EXPECT_TRUE(read("chart.svg").starts_with("<svg xmlns="));
  expect_refusal("report results.json -o ./results.json", 2, "would overwrite");
}

TEST_F(Results, CompareAsSlowerFasterOrTheSame) {
  EXPECT_EQ(compare(with_time(1.02)), 0);
  expect_in("out", {"0 faster, 0 slower, 6 the same"});
  EXPECT_EQ(read("err"), "");
  EXPECT_EQ(compare(with_time(1.2)), 1);
  expect_in("out", {"1 slower", "+20%  gemm 3x3x3 --type f32"});
  EXPECT_EQ(compare(with_time(0.5)), 0);
  expect_in("out", {"1 faster", "-50%"});
  EXPECT_EQ(compare(with_time(1.2, 0.4)), 0);
  EXPECT_EQ(compare(with_time(1.2), "--tolerance 25"), 0);
}

TEST_F(Results, AWrongResultIsARegression) {
  json after = stored();
  after["results"][0].update({{"ok", false}, {"seconds", nullptr}, {"failure", "it is wrong"}});
  EXPECT_EQ(compare(after), 1);
  expect_in("out", {"1 FAILED", "it is wrong"});
  after["results"][0]["batch"] = 7;
  EXPECT_EQ(compare(after), 1);
  expect_in("out", {"Of 5 common cases", "1 FAILED", "it is wrong"});
}

TEST_F(Results, ComparingSaysWhatDiffersBesideTheTimes) {
  json after = stored();
  after["device"]["name"] = "Another card";
  after["results"][0]["batch"] = 7;
  after["results"][1]["a field of a later release"] = 1;
  EXPECT_EQ(compare(after), 0);
  expect_in("err", {"the devices differ", "Another card"});
  expect_in("out", {"Of 5 common cases", "1 only in the old file, and 1 only in the new"});
  for (json& result : after["results"]) result["batch"] = 7;
  EXPECT_EQ(compare(after), 2);
  expect_in("err", {"no case in common"});
}

TEST_F(Results, ABadFileIsNamedWithItsFault) {
  const auto with = [](const char* place, const json& value) {
    json changed = stored();
    changed[json::json_pointer(place)] = value;
    return changed.dump();
  };
  write("page", "kept");
  for (const auto& [content, message] : std::vector<std::pair<std::string, const char*>>{
           {"", "bad: it is empty"},
           {stored().dump().substr(0, 500), "it is cut short"},
           {"m,n,k", "damaged at byte 1, or no JSON"},
           {std::string(100'000, '[') + std::string(100'000, ']'), "not from `cliffless bench"},
           {with("/schema", 2), "its schema is 2, and this cliffless reads up to 1"},
           {with("/results", json::array()), "it has no results"},
           {with("/results/2/seconds", 0), "result 3 is damaged: \"seconds\""},
           {with("/results/2/ok", false), "disagree"},
           {with("/device", 3), "\"id\" is missing"}}) {
    write("bad", content);
    expect_refusal("report bad -o page", 2, message);
  }
  EXPECT_EQ(read("page"), "kept");
  expect_refusal("compare absent bad", 2, "absent: No such file");
}

TEST_F(Results, WithAnyValueAnywhereAreDrawnOrRefused) {
  const json values = {nullptr, true,  "",   -1,    0,         1,
                       1e-300,  1e-29, 1e29, 1e300, INT64_MAX, UINT64_MAX};
  const json flat = stored().flatten();
  std::mt19937 random(1);
  int drawn = 0;
  for (int trial = 0; trial < 500; ++trial) {
    json damaged = flat;
    *std::next(damaged.begin(), static_cast<int>(random() % flat.size())) =
        values[random() % values.size()];
    write("damaged", damaged.unflatten().dump());
    try {
      const std::string page = to_html(cliffless::report::read_json(path_of("damaged")));
      EXPECT_EQ(page.find("nan"), std::string::npos) << read("damaged");
      ++drawn;
    } catch (const std::invalid_argument& error) {
      EXPECT_PRED_FORMAT2(IsSubstring, "damaged: ", error.what());
    }
  }
  EXPECT_GT(drawn, 100);
}

}  // namespace
