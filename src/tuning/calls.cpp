#include "tuning/calls.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "gemm/cublas/rival.hpp"
#include "support/fail.hpp"
#include "tuning/field.hpp"

namespace cliffless::plan {
namespace {

struct Entrant {
  Timed timed;
  Trial trial;
};

/// Those that no error of a model could keep from winning, and each algorithm's best.
std::vector<Entrant> entrants_for(const GemmProblem& problem, const Card& card,
                                  const Estimator& estimator) {
  constexpr std::size_t most_of_algorithm = 160;
  std::vector<Entrant> entrants;
  double least = HUGE_VAL;
  for (const Form form : {Form::folded, Form::gathered, Form::as_given}) {
    const auto formed = in_form(form, problem, nullptr);
    if (!formed || (is_small_product(problem) && formed->gather)) continue;
    Field field(formed->problem, is_small_product(problem), card, estimator);
    least = std::min(least, field.least_microseconds());
    for (int algorithm = 0; algorithm < std::ssize(algorithms()); ++algorithm) {
      const std::vector<Ranked> plans = field.distinct(algorithm);
      for (std::size_t rank = 0; rank < std::min(plans.size(), most_of_algorithm); ++rank) {
        const auto [configuration, microseconds] = plans[rank];
        if (microseconds > (rank == 0 ? 10 : 2) * least) break;
        const Candidate candidate{algorithm, configuration};
        entrants.push_back({{form, candidate}, {{form, field.launch_of(candidate)}, microseconds}});
      }
    }
  }
  return entrants;
}

/// The median of some rounds, in which all take turns.
std::vector<double> time_fairly(const GemmProblem& problem, std::span<const Trial> trials,
                                int rounds, Timer& timer) {
  std::vector<std::vector<double>> samples(trials.size());
  for (int round = 0; round < rounds; ++round) {
    const std::vector<double> times = timer.time(problem, trials);
    for (std::size_t i = 0; i < times.size(); ++i) samples[i].push_back(times[i]);
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

/// Sorts them by their times, and returns the rival's.
double race(std::vector<Entrant>& entrants, const Trial& rival, const GemmProblem& problem,
            int rounds, Timer& timer) {
  std::vector<Trial> trials = {rival};
  for (const Entrant& entrant : entrants) trials.push_back(entrant.trial);
  const std::vector<double> times = time_fairly(problem, trials, rounds, timer);
  for (std::size_t i = 0; i < entrants.size(); ++i) entrants[i].timed.microseconds = times[i + 1];
  std::erase_if(entrants, [](const Entrant& x) { return std::isinf(x.timed.microseconds); });
  std::ranges::stable_sort(entrants, {}, [](const Entrant& x) { return x.timed.microseconds; });
  return times[0];
}

/// The first `count`, and the first of each algorithm, since a context may rule some out.
void keep_leaders(std::vector<Entrant>& entrants, int count) {
  std::set<int> seen;
  std::vector<Entrant> leaders;
  for (Entrant& entrant : entrants) {
    if (seen.insert(entrant.timed.candidate.algorithm).second || count > 0)
      leaders.push_back(std::move(entrant));
    --count;
  }
  entrants = std::move(leaders);
}

}  // namespace

std::optional<MeasuredCall> measure_call(const GemmProblem& problem, const Card& card,
                                         const Estimator& estimator, Timer& timer,
                                         double seconds) try {
  std::vector<Entrant> entrants = entrants_for(problem, card, estimator);
  const Trial rival{{}, estimator(cublas_algorithm, cublas_features(problem, card))};
  // A trial may be run twice, and the final takes up to five rounds.
  constexpr int final_rounds = 5;
  double microseconds = 1e6 * seconds / (2 * (1 + final_rounds)) - rival.expected_microseconds;
  std::ranges::stable_sort(entrants, {},
                           [](const Entrant& x) { return x.trial.expected_microseconds; });
  entrants.erase(std::ranges::find_if(entrants,
                                      [&](const Entrant& x) {
                                        return (microseconds -= x.trial.expected_microseconds) < 0;
                                      }),
                 entrants.end());
  if (entrants.empty()) return std::nullopt;

  race(entrants, rival, problem, 1, timer);
  keep_leaders(entrants, 10);
  MeasuredCall call{race(entrants, rival, problem, final_rounds, timer), {}};
  keep_leaders(entrants, 0);
  for (const Entrant& entrant : entrants) call.best.push_back(entrant.timed);
  return call;
} catch (const Error& error) {
  if (error.status() != Status::out_of_memory) throw;
  return std::nullopt;
}

}  // namespace cliffless::plan
