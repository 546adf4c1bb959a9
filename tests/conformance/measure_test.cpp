// measure() on each back end. No test here depends on how fast anything is.
#include "cliffless/measure.hpp"

#include <array>
#include <cmath>
#include <set>

#include "support/errors.hpp"
#include "support/gemm_trial.hpp"

namespace cliffless::test {
namespace {

constexpr double briefly = 1e-3;

class Measure : public DeviceTest {
 protected:
  static GemmTrial small_trial() { return {device(), {.m = 5, .n = 4, .k = 3, .batch = {100}}}; }
};

TEST_P(Measure, TimesWorkThatPassesItsCheck) {
  const GemmTrial trial = small_trial();
  const Timing timing =
      measure(context(), [&] { trial.run(context()); },
              {.check = [&] { return bool(trial.is_right()); }, .seconds = briefly});
  EXPECT_GT(timing.seconds, 0);
  EXPECT_GE(timing.samples, 5);
  EXPECT_FALSE(timing.unchecked);
  EXPECT_FALSE(timing.from_cache);
}

TEST_P(Measure, WarnsOfAnUncheckedResultAndOfAHotCache) {
  const GemmTrial trial = small_trial();
  const Timing timing = measure(context(), [&] { trial.run(context()); },
                                {.hot = true, .wait = true, .seconds = briefly});
  EXPECT_TRUE(timing.unchecked);
  EXPECT_TRUE(timing.from_cache);
  EXPECT_GE(timing.warnings().size(), 2U);
}

TEST_P(Measure, AResultLeftOverFromBeforeDoesNotPass) {
  std::array<float, 2> values = {1, 1};
  const Buffer output(device(), std::as_bytes(std::span(values)));
  const auto is_right = [&] {
    output.read(std::as_writable_bytes(std::span(values)));
    return values[0] == 1;
  };
  EXPECT_TRUE(fails(Status::wrong_result, "no time", [&] {
    measure(context(), [] {}, {.outputs = {{output.data(), sizeof(float)}}, .check = is_right});
  }));
  EXPECT_TRUE(std::isnan(values[0]));
  EXPECT_EQ(values[1], 1);
}

TEST_P(Measure, TakesTheCopiesInTurn) {
  const GemmTrial trial = small_trial();
  std::set<std::int64_t> copies;
  const auto work = [&](std::int64_t copy) {
    copies.insert(copy);
    trial.run(context());
  };
  measure(context(), work, {.copies = 3, .hot = true, .seconds = briefly});
  EXPECT_EQ(copies, (std::set<std::int64_t>{0, 1, 2}));
}

TEST_P(Measure, PassesOnWhatTheWorkThrows) {
  const GemmTrial trial = small_trial();
  for (const int fatal_call : {0, 4}) {
    int calls = 0;
    const auto work = [&] {
      if (calls++ == fatal_call) throw std::domain_error("mine");
      trial.run(context());
    };
    EXPECT_THROW(measure(context(), work, {.seconds = 1e-9}), std::domain_error);
  }
  EXPECT_TRUE(trial.passes(context()));
}

TEST_P(Measure, RefusesBadOptions) {
  const auto with = [](const MeasureOptions& options) {
    return [options] { measure(context(), [] {}, options); };
  };
  EXPECT_TRUE(is_refused("copies is -1", with({.copies = -1})));
  EXPECT_TRUE(is_refused("no copy index", with({.copies = 2})));
  EXPECT_TRUE(is_refused("seconds is nan", with({.seconds = NAN})));
  EXPECT_TRUE(is_refused("outputs[0].data is null", with({.outputs = {{nullptr, 4}}})));
}

TEST_P(Measure, TheCAbiReturnsACallbacksStatusAndNoTime) {
  cliffless_work work{};
  work.size = sizeof work;
  cliffless_timing timing{sizeof timing, -1, 0, 0, 0};
  EXPECT_EQ(cliffless_measure(context().raw(), &work, &timing), CLIFFLESS_INVALID_ARGUMENT);
  work.run = [](void*, std::int64_t) { return CLIFFLESS_OK; };
  work.check = [](void*) { return CLIFFLESS_WRONG_RESULT; };
  EXPECT_EQ(cliffless_measure(context().raw(), &work, &timing), CLIFFLESS_WRONG_RESULT);
  EXPECT_EQ(timing.seconds, -1);
}

TEST_P(Measure, DescribesTheDevice) {
  const DeviceInfo info = describe_device(context());
  EXPECT_NE(info.name[0], '\0');
  EXPECT_EQ(info.architecture > 0, device() == Device::cuda);
  EXPECT_GT(info.cache_bytes, 0U);
  EXPECT_LE(info.free_bytes, info.memory_bytes);
}

TEST(Floor, IsALaunchPlusTheSlowerLimit) {
  Ceilings ceilings{};
  ceilings.copy_bandwidth = 1e12;
  ceilings.f32_rate = 1e13;
  ceilings.bf16_rate = 1e14;
  EXPECT_DOUBLE_EQ(floor_seconds(ceilings, Type::f32, 1e6, 5e7), 7e-6);
  EXPECT_DOUBLE_EQ(floor_seconds(ceilings, Type::bf16, 1e6, 5e7), 3e-6);
}

CLIFFLESS_TEST_ON(Measure, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
