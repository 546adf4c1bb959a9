#include "measure/method.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "measure/statistics.hpp"
#include "support/fail.hpp"

namespace cliffless::measuring {
namespace {

constexpr std::size_t min_samples = 5;
constexpr std::size_t max_samples = 1000;
constexpr double noisy_spread = 0.05;

/// A sample is this long if it can be, so that the clock's own cost does not show.
constexpr double sample_seconds = 1e-3;
/// More could fill a GPU's queue, which would stall the host behind the gate.
constexpr double max_calls_per_sample = 128;

class Measurement {
 public:
  Measurement(Probe& probe, const Work& work)
      : probe_(probe),
        work_(work),
        fits_in_cache_(static_cast<double>(work.bytes) * static_cast<double>(work.copies) <
                       2 * static_cast<double>(probe.cache_bytes())),
        evicts_(fits_in_cache_ && !work.hot) {}

  cliffless_timing run() {
    check_once();
    warm_up();
    take_samples();
    const double seconds = median(times_);
    const double launch = least_seconds([this] { probe_.launch_nothing(); });
    refuse_work_elsewhere(seconds, launch);

    std::uint32_t flags = 0;
    if (!work_.check) flags |= CLIFFLESS_TIMING_UNCHECKED;
    if (seconds < 2 * launch) flags |= CLIFFLESS_TIMING_LAUNCH_BOUND;
    if (spread(times_) > noisy_spread) flags |= CLIFFLESS_TIMING_NOISY;
    if (fits_in_cache_ && work_.hot) flags |= CLIFFLESS_TIMING_FROM_CACHE;
    if (2 * samples_with_host_time_ > times_.size()) flags |= CLIFFLESS_TIMING_HOST_TIME;
    return {sizeof(cliffless_timing), seconds, spread(times_), static_cast<int>(times_.size()),
            flags};
  }

 private:
  void check_once() {
    probe_.finish();
    for (const cliffless_range& output : work_.outputs)
      probe_.fill(output.data, 0xff, output.bytes);
    probe_.finish();
    if (work_.prepare) work_.prepare();
    probe_.finish();
    work_.run(0);
    probe_.finish();
    if (work_.check) work_.check();
  }

  void call_next() {
    next_copy_ = (next_copy_ + 1) % work_.copies;
    work_.run(next_copy_);
  }

  /// Brings the clocks up, and settles how many calls make a sample.
  void warm_up() {
    double elapsed = 0;
    double quickest = HUGE_VAL;
    do {
      const double seconds = host_seconds([&] {
        call_next();
        probe_.finish();
      });
      elapsed += seconds;
      quickest = std::min(quickest, seconds);
    } while (elapsed < work_.seconds / 10);

    double calls = std::clamp(sample_seconds / quickest, 1.0, max_calls_per_sample);
    // A copy that came round again within a sample would be in cache.
    if (evicts_) calls = std::min(calls, static_cast<double>(work_.copies));
    calls_per_sample_ = work_.wait ? 1 : static_cast<int>(calls);
  }

  Sample sample(const std::function<void()>& call) {
    if (!work_.wait) {
      return probe_.time_on_device([&] {
        for (int i = 0; i < calls_per_sample_; ++i) call();
      });
    }
    probe_.finish();
    const double seconds = host_seconds([&] {
      call();
      probe_.wait();
    });
    return {.seconds = seconds, .seconds_elsewhere = host_seconds([&] { probe_.finish(); })};
  }

  void take_samples() {
    double elapsed = 0;
    while (times_.size() < min_samples ||
           (elapsed < work_.seconds && times_.size() < max_samples)) {
      elapsed += host_seconds([&] {
        if (evicts_) probe_.evict_cache();
        const Sample taken = sample([this] { call_next(); });
        times_.push_back(taken.seconds / calls_per_sample_);
        times_elsewhere_.push_back(taken.seconds_elsewhere);
        samples_with_host_time_ += taken.host_time ? 1 : 0;
      });
    }
  }

  /// What another call takes when it is timed in the same way.
  double least_seconds(const std::function<void()>& call) {
    if (!probe_.is_asynchronous()) return 0;
    std::vector<double> times(min_samples);
    for (double& time : times) time = sample(call).seconds / calls_per_sample_;
    return std::ranges::min(times);
  }

  void refuse_work_elsewhere(double seconds, double launch) {
    if (!probe_.is_asynchronous()) return;
    constexpr double idle_wait_seconds = 50e-6;
    // Two events with nothing between them still lie apart.
    const bool stream_was_empty =
        !work_.wait && seconds < launch && seconds < std::lerp(least_seconds([] {}), launch, 0.3);
    if (stream_was_empty ||
        std::ranges::min(times_elsewhere_) > idle_wait_seconds + seconds * calls_per_sample_ / 10) {
      refuse("the work is not queued on the context's stream, so there is no time");
    }
  }

  Probe& probe_;
  const Work& work_;
  bool fits_in_cache_;
  bool evicts_;
  std::int64_t next_copy_ = 0;
  int calls_per_sample_ = 1;
  std::size_t samples_with_host_time_ = 0;
  std::vector<double> times_;
  std::vector<double> times_elsewhere_;
};

}  // namespace

cliffless_timing time_work(Probe& probe, const Work& work) {
  return Measurement(probe, work).run();
}

double steady_seconds(Probe& probe, const std::function<void()>& run, bool wait) {
  return time_work(
             probe,
             {.run = [&](std::int64_t) { run(); }, .hot = true, .wait = wait, .seconds = 0.05})
      .seconds;
}

}  // namespace cliffless::measuring
