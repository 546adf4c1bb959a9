#include "tuning/shortlists.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "tuning/cases.hpp"
#include "tuning/field.hpp"

namespace cliffless::plan {
namespace {

constexpr int draws = 600'000;
constexpr std::size_t most_problems_of_class = 160;
constexpr std::size_t longest_list = 10;

/// What a candidate is worth for a problem: most if it is the best, and nothing at 1.5 times that.
struct Merit {
  Candidate candidate;
  double value;
};

std::vector<Merit> merits_for(const GemmProblem& problem, const Card& card,
                              const Estimator& estimator) {
  const Field field(problem, card, estimator);
  std::vector<Merit> merits;
  double least = HUGE_VAL;
  for (int algorithm = 0; algorithm < std::ssize(algorithms()); ++algorithm) {
    if (!needs_shortlist(*algorithms()[algorithm])) continue;
    for (const auto [configuration, microseconds] : field.of(algorithm)) {
      merits.push_back({{algorithm, configuration}, microseconds});
      least = std::min(least, microseconds);
    }
  }
  // Where cuBLAS is far ahead, our best serves only contexts that do without it.
  const double relevance =
      std::clamp(std::pow(1.1 * field.least_microseconds() / least, 6), 0.03, 1.0);
  for (Merit& merit : merits) merit.value = relevance * (1.5 - merit.value / least);
  std::erase_if(merits, [](const Merit& merit) { return merit.value <= 0; });
  return merits;
}

/// Greedily, until another candidate would gain too little on average to be worth its weighing.
std::vector<Candidate> cover(const std::vector<std::vector<Merit>>& problems) {
  constexpr double least_gain = 0.003;
  std::vector<Candidate> list;
  std::vector<double> covered(problems.size());
  while (list.size() < longest_list) {
    std::vector<std::vector<double>> gains;
    for (const Algorithm* algorithm : algorithms()) gains.emplace_back(algorithm->configurations);
    Merit best{{}, 0};
    for (std::size_t i = 0; i < problems.size(); ++i) {
      for (const auto& [candidate, value] : problems[i]) {
        double& gain = gains[candidate.algorithm][candidate.configuration];
        gain += std::max(value - covered[i], 0.0);
        if (gain > best.value) best = {candidate, gain};
      }
    }
    if (best.value <= least_gain * problems.size()) break;
    list.push_back(best.candidate);
    for (std::size_t i = 0; i < problems.size(); ++i) {
      const auto found = std::ranges::find(problems[i], best.candidate, &Merit::candidate);
      if (found != problems[i].end()) covered[i] = std::max(covered[i], found->value);
    }
  }
  return list;
}

}  // namespace

void make_shortlists(Profile& profile, const Card& card, const std::function<bool()>& has_time) {
  struct Class {
    int digits = 0;
    int draws = 0;
    std::vector<GemmProblem> problems;
    std::vector<Candidate> list;
  };
  if (!has_time()) return;
  std::map<int, Class> by_digits;
  Random random(0);
  for (int i = 0; i < draws; ++i) {
    const GemmProblem problem = draw_case(random, card, SIZE_MAX);
    const int digits = class_of(problem, card);
    Class& own = by_digits.try_emplace(digits, Class{digits, 0, {}, {}}).first->second;
    // A common class gets more problems than a rare one, but far from its share.
    if (own.problems.size() < std::min<double>(4 * std::sqrt(++own.draws), most_problems_of_class))
      own.problems.push_back(problem);
  }
  std::vector<Class> classes;
  classes.reserve(by_digits.size());
  for (auto& [digits, one] : by_digits) classes.push_back(std::move(one));
  std::ranges::stable_sort(classes, std::greater(), &Class::draws);

  const Estimator estimator(profile, card);
  constexpr std::size_t classes_at_once = 32;
  for (std::size_t first = 0; first < classes.size() && has_time(); first += classes_at_once) {
    const auto some =
        std::span(classes).subspan(first, std::min(classes_at_once, classes.size() - first));
#pragma omp parallel for schedule(dynamic)
    for (Class& one : some) {
      std::vector<std::vector<Merit>> merits;
      merits.reserve(one.problems.size());
      for (const GemmProblem& problem : one.problems)
        merits.push_back(merits_for(problem, card, estimator));
      one.list = cover(merits);
    }
    for (const Class& one : some) profile.shortlists[one.digits] = one.list;
  }
}

}  // namespace cliffless::plan
