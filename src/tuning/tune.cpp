#include "tuning/tune.hpp"

#include <algorithm>
#include <cmath>

#include "support/fail.hpp"
#include "tuning/calls.hpp"
#include "tuning/clock.hpp"
#include "tuning/linalg.hpp"
#include "tuning/shortlists.hpp"
#include "tuning/store.hpp"
#include "tuning/sweep.hpp"

namespace cliffless::plan {
namespace {

/// Some cards state a rate of f64 that they are held far below.
Card with_measured_f64(Card card, Timer& timer) {
  const double measured =
      timer.f64_fmas_per_microsecond() / (card.multiprocessors * card.rates.cycles_per_microsecond);
  if (measured < card.rates.f64_fmas / 3)
    card.rates.f64_fmas = std::exp2(std::ceil(std::log2(measured)));
  return card;
}

Profile fit_card(const Card& card, Timer& timer, const Clock& clock) {
  Sweep sweep(built_in_profile(card), card);
  for (const double end : {0.2, 0.4, 0.82}) {
    do {
      sweep.time_some_cases(timer);
    } while (clock.is_before(end));
    sweep.fit();
  }
  Profile profile = sweep.profile();
  make_shortlists(profile, card, [&] { return clock.is_before(0.98); });
  return profile;
}

std::map<ProblemKey, MeasuredCall> measure_calls(const TuningRequest& request,
                                                 const Evidence& evidence, Timer& timer,
                                                 const Clock& clock) {
  const Estimator estimator(evidence.profile, evidence.card);
  std::map<ProblemKey, MeasuredCall> measured;
  for (std::size_t i = 0; i < request.calls.size() && clock.share() < 1; ++i) {
    request.report_progress(std::max(clock.share(), 1.0 * i / request.calls.size()));
    const ProblemKey key = key_of(request.calls[i]);
    if (!measured.contains(key)) {
      constexpr double most_seconds = 60;
      const double seconds = std::min((1 - clock.share()) * request.seconds, most_seconds);
      const auto call = measure_call(request.calls[i], evidence.card, estimator, timer, seconds);
      if (!call) continue;
      measured[key] = *call;
    }
    const MeasuredCall& call = measured[key];
    const bool wins = !call.best.empty() && call.best[0].microseconds < call.cublas_microseconds;
    request.report_call(
        i, wins ? algorithms()[call.best[0].candidate.algorithm]->name : cublas_algorithm.name,
        1e-6 * (wins ? call.best[0].microseconds : call.cublas_microseconds),
        1e-6 * call.cublas_microseconds);
  }
  return measured;
}

}  // namespace

void tune(const TuningRequest& request, const std::string& kind, const Card& card,
          const std::function<std::unique_ptr<Timer>()>& make_timer) {
  const Clock clock(request);
  const auto path = profile_path(kind);
  if (!path) refuse("there is no place for a profile: set CLIFFLESS_PROFILE to a file's name");
  check_updatable(*path, kind);
  const std::unique_ptr<Timer> timer = make_timer();
  if (request.calls.empty()) {
    const double share = request.only_linalg ? 1 : 0.1;
    linalg::Configurations configurations =
        tune_linalg(card, *timer, [&] { return clock.is_before(share); });
    std::optional<Profile> fitted;
    if (!request.only_linalg) fitted = fit_card(with_measured_f64(card, *timer), *timer, clock);
    request.report_progress(1);
    update_profile(*path, kind, [&](Profile& profile) {
      configurations.merge(profile.linalg);
      profile.linalg = std::move(configurations);
      if (!fitted) return;
      profile.rates = fitted->rates;
      profile.models = std::move(fitted->models);
      profile.shortlists = std::move(fitted->shortlists);
    });
  } else {
    const auto measured = measure_calls(request, find_evidence(kind, card, path), *timer, clock);
    request.report_progress(1);
    update_profile(*path, kind, [&](Profile& profile) {
      for (const auto& [key, call] : measured) profile.calls[key] = call;
    });
  }
}

}  // namespace cliffless::plan
