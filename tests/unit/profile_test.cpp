#include "tuning/profile.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>

#include "planned_problems.hpp"
#include "scratch_directory.hpp"
#include "tuning/cases.hpp"
#include "tuning/field.hpp"
#include "tuning/store.hpp"

namespace cliffless::plan {
namespace {

std::string text_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::string with_checksum(const std::string& text) {
  const std::string body = text.substr(0, text.rfind("checksum "));
  return body + "checksum " + std::to_string(checksum_of(body)) + "\n";
}

class Profiles : public testing::Test {
 protected:
  void save() const {
    update_profile(path_, "some card", [](Profile& profile) {
      const Profile built_in = built_in_profile(h100);
      profile.rates = built_in.rates;
      profile.models = built_in.models;
      profile.shortlists = built_in.shortlists;
      profile.linalg = built_in.linalg;
      profile.calls[{1}] = {HUGE_VAL, {{Form::folded, {1, 1}, 2.5}}};
    });
  }

  [[nodiscard]] testing::AssertionResult is_passed_over(const char* cause,
                                                        const char* kind = "some card") const {
    const Evidence evidence = find_evidence(kind, h100, path_);
    if (!evidence.is_tuned && evidence.profile.calls.empty() &&
        evidence.summary.find(cause) != std::string::npos &&
        evidence.summary.find("cliffless tune") != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << evidence.summary;
  }

  test::ScratchDirectory directory_;
  std::filesystem::path path_ = directory_.path() / "new" / "a.profile";
};

/// If this fails, make them anew as docs/architecture.md says.
TEST_F(Profiles, TheBuiltInOnesHaveTheTermsThatTheCodeCounts) {
  for (const Card& card : {h100, portable(h100)}) {
    const Profile profile = built_in_profile(card);
    const Estimator estimator(profile, card);
    Random random(1);
    std::set<int> seen;
    for (int trial = 0; trial < 150; ++trial) {
      GemmProblem problem = draw_case(random, card, SIZE_MAX);
      problem.may_split = problem.type == Type::f32;
      Field field(problem, card, estimator);
      for (int i = 0; i < std::ssize(algorithms()); ++i) {
        if (field.of(i).empty()) continue;
        seen.insert(i);
        const Features features = field.features_of({i, field.of(i)[0].configuration});
        std::vector<std::string> labels;
        std::ranges::transform(std::span(features.terms).first(features.size),
                               std::back_inserter(labels), label_of);
        ASSERT_EQ(labels, profile.models[i].terms) << algorithms()[i]->name;
      }
    }
    EXPECT_GE(seen.size() + (card.has_bulk_copies() ? 0 : 4), algorithms().size());
  }
}

TEST_F(Profiles, ASavedOneIsUsedAndReadsBackWhole) {
  save();
  const Evidence evidence = find_evidence("some card", h100, path_);
  EXPECT_TRUE(evidence.is_tuned);
  EXPECT_EQ(evidence.profile.calls.size(), 1);
  EXPECT_EQ(to_text(evidence.profile), text_of(path_));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, path_.string(), evidence.summary);
}

TEST_F(Profiles, OneOfAnotherCardOrReleaseIsPassedOver) {
  save();
  EXPECT_TRUE(is_passed_over("it is for some card", "another card"));
  std::string text = text_of(path_);
  std::ofstream(path_) << with_checksum(text.insert(text.find("release ") + 8, "9"));
  EXPECT_TRUE(is_passed_over("it is of release 9"));
  std::ofstream(path_) << with_checksum(text.insert(text.find('\n'), "0"));
  EXPECT_TRUE(is_passed_over("version 10"));
}

TEST_F(Profiles, ADamagedOneIsPassedOverAndCanBeReplaced) {
  save();
  std::string text = text_of(path_);
  std::ofstream(path_) << text.substr(0, text.size() / 2);
  EXPECT_TRUE(is_passed_over("damaged"));
  std::ofstream(path_) << std::string(text).insert(text.find('\n'), "\r");
  EXPECT_TRUE(is_passed_over("damaged"));
  text[text.size() / 3] ^= 1;
  std::ofstream(path_) << text;
  EXPECT_TRUE(is_passed_over("damaged"));
  save();
  EXPECT_TRUE(find_evidence("some card", h100, path_).is_tuned);
}

TEST_F(Profiles, NoContentKeepsAProductFromBeingServed) {
  save();
  const std::string text = text_of(path_);
  test::Random random(1);
  int used = 0;
  for (int trial = 0; trial < 12; ++trial) {
    std::string changed = text;
    for (int edit = 0; edit < (trial % 2 == 0 ? 3 : 3000); ++edit) {
      char& letter = changed[random.uniform(text.find("rates"), text.size() - 1)];
      if (std::isdigit(letter) != 0) letter = random.pick({'0', trial % 4 == 0 ? '9' : '0'});
    }
    std::ofstream(path_) << with_checksum(changed);
    const Selector selector(find_evidence("some card", h100, path_));
    used += selector.evidence().is_tuned ? 1 : 0;
    Random cases(trial);
    for (int i = 0; i < 30; ++i)
      ASSERT_TRUE(selector.choose(draw_case(cases, h100, SIZE_MAX), ample)->route.launch);
  }
  EXPECT_GT(used, 5);
}

TEST_F(Profiles, AnotherFileIsLeftAsItIs) {
  save();
  const std::string text = text_of(path_);
  EXPECT_THROW(update_profile(path_, "another card", [](Profile&) {}), Error);
  EXPECT_EQ(text_of(path_), text);
  std::ofstream(path_) << "a thesis";
  EXPECT_THROW(check_updatable(path_, "some card"), Error);
  EXPECT_THROW(save(), Error);
  EXPECT_EQ(text_of(path_), "a thesis");
}

TEST_F(Profiles, ProcessesThatWriteAtOnceLoseNothing) {
  constexpr int processes = 4, writes = 10;
  for (int process = 0; process < processes; ++process) {
    if (fork() != 0) continue;
    for (int i = 0; i < writes; ++i)
      update_profile(path_, "some card",
                     [&](Profile& profile) { profile.calls[{process, i}] = {1, {}}; });
    _exit(0);
  }
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  EXPECT_EQ(load_profile(path_, "some card").value_or(Profile{}).calls.size(), processes * writes);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path_.parent_path()), {}), 1);
}

}  // namespace
}  // namespace cliffless::plan
