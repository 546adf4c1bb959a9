// The tuner, on a card that is only a formula.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "gemm/cublas/rival.hpp"
#include "planned_problems.hpp"
#include "scratch_directory.hpp"
#include "tuning/cases.hpp"
#include "tuning/fit.hpp"
#include "tuning/linalg.hpp"
#include "tuning/margins.hpp"
#include "tuning/sweep.hpp"
#include "tuning/tune.hpp"

namespace cliffless::plan {
namespace {

/// Our plans take what they were expected to, and cuBLAS so many times the built-in estimate.
class FormulaTimer final : public Timer {
 public:
  explicit FormulaTimer(double cublas_factor) : cublas_factor_(cublas_factor) {}

  [[nodiscard]] std::size_t capacity() const override { return 1 << 28; }
  double f64_fmas_per_microsecond() override { return 1.8 * 132 * 1980; }

  std::vector<double> time(const GemmProblem& problem, std::span<const Trial> trials) override {
    if (problem.m > 100'000'000) throw Error(Status::out_of_memory, "too large");
    const double theirs =
        cublas_factor_ * estimator_(cublas_algorithm, cublas_features(problem, h100));
    std::vector<double> times;
    for (const Trial& trial : trials)
      times.push_back(!trial.route.launch || trial.route.launch->uses_cublas()
                          ? theirs
                          : trial.expected_microseconds);
    return times;
  }

  /// A block is best with four warps.
  std::vector<double> time(std::span<const linalg::Launch> launches) override {
    std::vector<double> times;
    for (const linalg::Launch& launch : launches)
      times.push_back(100 + std::abs(launch.threads - 128));
    return times;
  }

 private:
  double cublas_factor_;
  Profile profile_ = built_in_profile(h100);
  Estimator estimator_{profile_, h100};
};

TEST(Tuner, RecoversWeightsFromAPoorStart) {
  constexpr std::array resources = {Resource::all, Resource::memory, Resource::issue,
                                    Resource::factor};
  Random random(1);
  std::vector<Observation> observations;
  for (int i = 0; i < 600; ++i) {
    const float bytes = random.log_uniform(1e4, 1e9), steps = random.log_uniform(1, 1e5),
                trait = random.below(2);
    const auto time =
        static_cast<float>((2 + std::hypot(3e-7 * bytes, 0.01 * steps)) * (trait > 0 ? 0.8 : 1));
    observations.push_back({{{{1, bytes, steps, trait}, time}}, time});
  }
  const Fit fit = fit_family(observations, resources, {.microseconds = {9, 0, 1}});
  EXPECT_NEAR(fit.microseconds[0], 2, 0.06);
  EXPECT_NEAR(fit.microseconds[1], 3e-7, 1e-8);
  EXPECT_NEAR(fit.microseconds[2], 0.01, 3e-4);
  EXPECT_NEAR(std::exp(fit.microseconds[3]), 0.8, 0.02);
}

TEST(Tuner, DescendsToTheBestLaunchOfEachFactorisation) {
  FormulaTimer timer(1);
  const linalg::Configurations found = tune_linalg(h100, timer, [] { return true; });
  EXPECT_GT(found.size(), 800);
  const auto with_four_warps = std::ranges::count_if(found, [](const auto& entry) {
    return entry.second.digits[linalg::Configuration::warps] == 2;
  });
  // A batch that the card holds all at once gets four warps whatever its configuration says.
  EXPECT_GT(with_four_warps, 0.8 * found.size());
  EXPECT_TRUE(tune_linalg(h100, timer, [] { return false; }).empty());
}

TEST(Tuner, WidensAMarginWithTheErrorsOfTheModels) {
  const auto margin_with = [](double error) {
    Random random(1);
    std::vector<Contest> contests;
    for (int i = 0; i < 5000; ++i) {
      const double expected = 100 * std::exp(random.uniform());
      contests.push_back(
          {0, expected, expected * std::exp(error * (2 * random.uniform() - 1)), 100, 100});
    }
    return margin_for(0, contests);
  };
  EXPECT_LT(margin_with(0.02), 1.25);
  EXPECT_GT(margin_with(0.5), 1.5);
}

TEST(Tuner, LeavesMoreCallsToACublasThatHasBecomeQuicker) {
  Sweep sweep(built_in_profile(h100), h100);
  FormulaTimer timer(0.4);
  for (int i = 0; i < 12; ++i) sweep.time_some_cases(timer);
  sweep.fit();
  const Selector before = selector_for(h100, true);
  const Selector after({h100, sweep.profile(), true, ""});
  Random random(99'999);
  int taken_before = 0, taken_after = 0;
  for (int i = 0; i < 300; ++i) {
    const GemmProblem problem = draw_case(random, h100, SIZE_MAX);
    taken_before += before.choose(problem, ample)->beats_cublas ? 1 : 0;
    taken_after += after.choose(problem, ample)->beats_cublas ? 1 : 0;
  }
  EXPECT_LT(taken_after, 0.75 * taken_before);
  EXPECT_GT(taken_after, 0);
}

class Tuning : public testing::Test {
 protected:
  Tuning() { setenv("CLIFFLESS_PROFILE", path_.c_str(), 1); }
  ~Tuning() override { unsetenv("CLIFFLESS_PROFILE"); }

  Evidence run(double seconds, std::vector<GemmProblem> calls, double cublas_factor) {
    const TuningRequest request{
        seconds, std::move(calls), [this](double share) { share_ = share; },
        [this](std::size_t call, const char* kernel, double, double) { winners_[call] = kernel; }};
    tune(request, "some card", h100, [=] { return std::make_unique<FormulaTimer>(cublas_factor); });
    return find_evidence("some card", h100, path_);
  }

  test::ScratchDirectory directory_;
  std::filesystem::path path_ = directory_.path() / "profile";
  double share_ = 0;
  std::map<std::size_t, std::string> winners_;
};

TEST_F(Tuning, AMeasuredCallOverridesTheModelsAndOutlastsAFit) {
  const GemmProblem tiny = problem_of(dense(Type::f32, 3, 3, 3, 1'000'000));
  const Evidence measured =
      run(600, {problem_of(dense(Type::f32, 200'000'000, 3, 3, 1)), tiny}, 1e-4);
  EXPECT_EQ(winners_, (std::map<std::size_t, std::string>{{1, "cublas"}}));
  EXPECT_EQ(share_, 1);
  EXPECT_FALSE(measured.is_tuned);
  EXPECT_FALSE(Selector(measured).choose(tiny, ample)->beats_cublas);

  const Evidence fitted = run(0.01, {}, 1);
  EXPECT_TRUE(fitted.is_tuned);
  EXPECT_EQ(fitted.profile.calls.size(), 1);
  EXPECT_FALSE(fitted.card.has_quick_f64());  // as measured, and not as stated
}

TEST_F(Tuning, NeedsAPlaceForTheProfile) {
  setenv("CLIFFLESS_PROFILE", "none", 1);
  EXPECT_THROW(run(1, {}, 1), Error);
}

}  // namespace
}  // namespace cliffless::plan
