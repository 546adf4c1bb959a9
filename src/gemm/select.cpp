#include "gemm/select.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gemm/cublas/calls.hpp"
#include "gemm/cublas/rival.hpp"
#include "gemm/size_class.hpp"
#include "gemm/split/plan.hpp"
#include "support/fail.hpp"

namespace cliffless::plan {
namespace {

/// On a card that was not tuned, a gain must look so much wider.
constexpr double untuned_margin = 1.4;

/// Whether the device may be done with it before the host has queued the next. A small product
/// nearly always wins, and would only be planned twice.
bool is_brief(const GemmProblem& x, const Card& card) {
  constexpr double host_microseconds = 20;
  const auto [m, n, k, batch, moved_bytes] = Sizes(x);
  return !is_small_product(x) &&
         std::max(moved_bytes / card.rates.bytes_per_microsecond,
                  arithmetic_microseconds(batch * m * n * k, x.type, is_16_bit(x.type), card)) <
             host_microseconds;
}

/// A problem in one form, with the planners that have been begun on it.
class Attempt {
 public:
  Attempt(Form form, const Formed& formed, const Request& given)
      : form_(form),
        formed_(formed),
        request_{
            formed_.problem,
            given.card,
            given.estimator,
            given.scratch_bytes - formed.scratch_bytes,
            formed.gather ? given.scratch_bytes - formed.scratch_bytes : given.large_scratch_bytes,
            form == Form::as_given ? given.factors : factors_of(formed_.problem)} {}
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] const GemmProblem& problem() const { return formed_.problem; }
  [[nodiscard]] const Factors& factors() const { return request_.factors; }

  /// Null if the algorithm cannot serve.
  Planner* planner(int algorithm) {
    auto& slot = planners_.at(algorithm);
    if (!slot) slot = algorithms()[algorithm]->begin(request_);
    return slot->get();
  }

  /// Of the copy, which costs a launch, and a cache line for each element.
  [[nodiscard]] double gather_microseconds() const {
    if (!formed_.gather) return 0;
    constexpr double launch = 2;
    return launch + 128.0 * problem().k / request_.card.rates.bytes_per_microsecond;
  }

 private:
  Form form_;
  Formed formed_;
  Request request_;
  std::array<std::optional<std::unique_ptr<Planner>>, max_algorithms> planners_;
};

/// Weighs candidates, and keeps the quickest.
class Search {
 public:
  Search(const Request& request, const Evidence& evidence, bool may_use_cublas)
      : request_(request), evidence_(evidence), may_use_cublas_(may_use_cublas) {
    for (const Form form : all_forms) {
      const auto formed = in_form(form, request.problem, nullptr);
      if (formed && formed->scratch_bytes <= request.scratch_bytes)
        attempts_[static_cast<int>(form)].emplace(form, *formed, request);
    }
  }

  Choice run(const std::optional<Forced>& forced) {
    const Rival rival = rival_for(request_.problem, request_.factors);
    if (forced) force(*forced);
    if (has_winner()) return choice(rival.microseconds, "CLIFFLESS_KERNEL asks for it", true);

    if (const MeasuredCall* call = measured_call()) {
      for (const Timed& timed : call->best) offer(timed);
      const double theirs = call->cublas_microseconds;
      if (has_winner()) return choice(theirs, "as measured", best_.microseconds < theirs);
    }

    // Folded, a small product would lose the staged kernel, which is at the limit with it.
    auto& folded = attempts_[static_cast<int>(Form::folded)];
    const bool folds = folded && !is_small_product(request_.problem);
    for_each_attempt([&](Attempt& attempt) {
      if (!folds || attempt.form() == Form::folded) weigh_shortlist(attempt);
    });
    // Only a batch can take a short workspace in turns.
    if (auto& as_given = attempts_[static_cast<int>(Form::as_given)]; as_given && folds)
      weigh(*as_given, {index_of(split_algorithm), 0});
    // A shortlist may have no word on a problem that is unlike the others of its class.
    if (!has_met_shortlisted_) for_each_attempt([&](Attempt& attempt) { weigh_all(attempt); });
    if (!has_winner()) refuse("k = {} is too long for a GPU", request_.problem.k);

    const bool looks_quicker = best_.microseconds < rival.microseconds;
    const bool wins = folds ? settle_folded(*folded, rival) : settle(rival);
    Choice made = choice(rival.microseconds,
                         rival.is_known ? "as estimated" : "as estimated from another card", wins);
    made.looks_quicker |= looks_quicker;
    return made;
  }

  Choice run_without_cublas(const std::optional<Forced>& forced) {
    may_use_cublas_ = has_met_shortlisted_ = false;
    best_ = {};
    return run(forced);
  }

 private:
  struct Winner {
    Attempt* attempt = nullptr;
    Candidate candidate;
    double microseconds = HUGE_VAL;
  };

  /// cuBLAS with some problem.
  struct Rival {
    double microseconds;
    double margin;
    bool is_known = false;  ///< on this kind of card

    [[nodiscard]] bool loses_to(double ours) const {
      return ours < microseconds && ours * margin <= loss_threshold(microseconds);
    }
  };

  [[nodiscard]] Rival rival_for(const GemmProblem& problem, const Factors& factors) const {
    Features features;
    count_for_cublas(problem, request_.card, features);
    features.append(factors);
    const Fit& fit = request_.estimator.fit(cublas_algorithm, features.family);
    const bool is_known = evidence_.is_tuned && fit.cases > 0;
    return {request_.estimator(cublas_algorithm, features),
            fit.margin * (is_known ? 1 : untuned_margin), is_known};
  }

  /// Returns whether a program would gain by the winner.
  bool settle(const Rival& same_call) {
    if (same_call.loses_to(best_.microseconds)) return true;
    const Rival rival = request_.problem.allows_tf32
                            ? rival_for(in_full_precision(request_.problem), request_.factors)
                            : same_call;
    if (rival.loses_to(best_.microseconds)) return false;
    // In a brief call our kernel need only keep up, since it spares the host cuBLAS's time.
    const bool keeps_up = rival.is_known && is_brief(request_.problem, request_.card) &&
                          best_.microseconds <= loss_threshold(rival.microseconds);
    if (auto& as_given = attempts_[static_cast<int>(Form::as_given)]; as_given && !keeps_up)
      yield_to_cublas(*as_given, rival.microseconds);
    return false;
  }

  /// It is served as if it had been folded by hand. cuBLAS seldom does better with the batch,
  /// unless it may use TF32.
  bool settle_folded(Attempt& folded, const Rival& with_batch) {
    const Rival by_hand = rival_for(in_full_precision(folded.problem()), folded.factors());
    const bool is_as_good =
        by_hand.loses_to(best_.microseconds) || yield_to_cublas(folded, by_hand.microseconds);
    if (!is_as_good || request_.problem.allows_tf32) return with_batch.loses_to(best_.microseconds);
    return best_.microseconds < with_batch.microseconds;
  }

  [[nodiscard]] bool has_winner() const { return best_.attempt != nullptr; }

  void for_each_attempt(const auto& visit) {
    for (auto& attempt : attempts_) {
      if (attempt) visit(*attempt);
    }
  }

  [[nodiscard]] const MeasuredCall* measured_call() const {
    const auto& calls = evidence_.profile.calls;
    const auto found = calls.empty() ? calls.end() : calls.find(key_of(request_.problem));
    return found != calls.end() ? &found->second : nullptr;
  }

  /// Sets features_.
  bool is_legal(Attempt& attempt, Candidate candidate) {
    if (algorithms()[candidate.algorithm]->uses_cublas && !may_use_cublas_) return false;
    Planner* planner = attempt.planner(candidate.algorithm);
    return planner != nullptr && planner->weigh(candidate.configuration, features_);
  }

  void weigh(Attempt& attempt, Candidate candidate) {
    if (!is_legal(attempt, candidate)) return;
    const Algorithm& algorithm = *algorithms()[candidate.algorithm];
    has_met_shortlisted_ |= needs_shortlist(algorithm);
    const double expected =
        request_.estimator(algorithm, features_) + attempt.gather_microseconds();
    if (!has_winner() || expected < best_.microseconds || std::isnan(best_.microseconds))
      best_ = {&attempt, candidate, expected};
  }

  void weigh_each_configuration(Attempt& attempt, int algorithm) {
    if (attempt.planner(algorithm) == nullptr) return;
    for (int i = 0; i < algorithms()[algorithm]->configurations; ++i)
      weigh(attempt, {algorithm, i});
  }

  /// The rival itself is no candidate.
  static bool is_rival(const Attempt& attempt, int algorithm) {
    return attempt.form() == Form::as_given && algorithms()[algorithm] == &cublas_algorithm;
  }

  void weigh_all(Attempt& attempt) {
    for (int i = 0; i < std::ssize(algorithms()); ++i) {
      if (!is_rival(attempt, i)) weigh_each_configuration(attempt, i);
    }
  }

  void weigh_shortlist(Attempt& attempt) {
    for (const Candidate candidate :
         shortlist_for(evidence_.profile, class_of(attempt.problem(), request_.card)))
      weigh(attempt, candidate);
    for (int i = 0; i < std::ssize(algorithms()); ++i) {
      if (!needs_shortlist(*algorithms()[i]) && !is_rival(attempt, i))
        weigh_each_configuration(attempt, i);
    }
  }

  void offer(const Timed& timed) {
    auto& attempt = attempts_[static_cast<int>(timed.form)];
    if (attempt && timed.microseconds < best_.microseconds && is_legal(*attempt, timed.candidate))
      best_ = {&*attempt, timed.candidate, timed.microseconds};
  }

  void force(Forced forced) {
    if (!forced.takes_any)
      return for_each_attempt(
          [&](Attempt& attempt) { weigh_each_configuration(attempt, forced.algorithm); });
    const GemmProblem& x = request_.problem;
    const std::uint64_t seed = checksum_of(cliffless::describe(x));
    const int count = algorithms()[forced.algorithm]->configurations;
    std::vector<std::pair<Attempt*, Candidate>> legal;
    for_each_attempt([&](Attempt& attempt) {
      for (Candidate candidate{forced.algorithm, 0}; candidate.configuration < count;
           ++candidate.configuration) {
        if (is_legal(attempt, candidate)) legal.emplace_back(&attempt, candidate);
      }
    });
    if (!legal.empty()) weigh(*legal[seed % legal.size()].first, legal[seed % legal.size()].second);
  }

  /// Returns whether cuBLAS can take it.
  bool yield_to_cublas(Attempt& attempt, double microseconds) {
    const Candidate cublas{index_of(cublas_algorithm), 0};
    if (!is_legal(attempt, cublas)) return false;
    best_ = {&attempt, cublas, microseconds};
    return true;
  }

  Choice choice(double rival, const char* grounds, bool wins) {
    const auto [algorithm, configuration] = best_.candidate;
    return {{best_.attempt->form(), best_.attempt->planner(algorithm)->launch(configuration)},
            best_.candidate,
            best_.microseconds,
            rival,
            wins && request_.problem.k > 0 && !is_rival(*best_.attempt, algorithm),
            wins,
            grounds};
  }

  const Request& request_;
  const Evidence& evidence_;
  bool may_use_cublas_;
  std::array<std::optional<Attempt>, all_forms.size()> attempts_;
  Features features_;
  Winner best_;
  bool has_met_shortlisted_ = false;
};

}  // namespace

std::optional<Forced> parse_forced(std::string_view text) {
  if (text.empty()) return std::nullopt;
  constexpr std::string_view suffix = ":any";
  const bool takes_any = text.ends_with(suffix);
  if (const auto index =
          algorithm_named(text.substr(0, text.size() - (takes_any ? suffix.size() : 0))))
    return Forced{*index, takes_any};
  std::string names;
  for (const Algorithm* algorithm : algorithms()) names += fmt::format(" {}", algorithm->name);
  refuse("CLIFFLESS_KERNEL is '{}', which is none of:{}", text, names);
}

std::size_t most_scratch_bytes(const GemmProblem& problem, const Route& route) {
  const auto formed = in_form(route.form, problem, nullptr);
  return route.launch->most_scratch_bytes() + (formed ? formed->scratch_bytes : 0);
}

Selector::Selector(Evidence evidence)
    : evidence_(std::move(evidence)), estimator_(evidence_.profile, evidence_.card) {}

std::shared_ptr<const Choice> Selector::choose(const GemmProblem& problem,
                                               const Resources& resources) const {
  decltype(known_)::Key key{
      static_cast<std::int64_t>(resources.scratch_bytes),
      static_cast<std::int64_t>(resources.large_scratch_bytes),
      reinterpret_cast<std::intptr_t>(resources.has_cublas),
      resources.forced ? 2 * resources.forced->algorithm + int{resources.forced->takes_any} : -1};
  std::ranges::copy(key_of(problem), key.begin() + 4);
  return known_.get(key, [&] {
    const bool is_small = is_small_product(problem);
    const Request request{problem, evidence_.card, estimator_,
                          is_small ? 0 : resources.scratch_bytes,
                          is_small ? 0 : resources.large_scratch_bytes};
    Search search(request, evidence_, !is_small);
    Choice choice = search.run(resources.forced);
    return choice.algorithm().uses_cublas && !resources.has_cublas()
               ? search.run_without_cublas(resources.forced)
               : choice;
  });
}

std::shared_ptr<const Choice> Selector::compare(const GemmProblem& problem,
                                                const Resources& resources) const {
  const auto& measured = evidence_.profile.calls;
  const bool is_estimated =
      !resources.forced && (measured.empty() || !measured.contains(key_of(problem)));
  if (const auto representative = is_estimated ? representative_of(problem) : std::nullopt;
      representative && is_brief(problem, evidence_.card)) {
    if (auto choice = choose(*representative, resources); !choice->looks_quicker) return choice;
  }
  return choose(problem, resources);
}

std::string Selector::reason_for(const Choice& choice, const GemmProblem& problem,
                                 const Resources& resources) const {
  constexpr std::array forms = {"", "the batch is folded into one product; ",
                                "the vector is gathered; "};
  std::string reason =
      fmt::format("{:.3g} us {}, and {:.3g} in cuBLAS's same call; {}{}", choice.microseconds,
                  choice.grounds, choice.cublas_microseconds,
                  forms.at(static_cast<int>(choice.route.form)), choice.route.launch->describe());
  if (problem.may_split && &choice.algorithm() != &split_algorithm) {
    const char* obstacle =
        plan_split(problem, evidence_.card, resources.large_scratch_bytes).obstacle;
    reason +=
        fmt::format("; {}", obstacle != nullptr ? obstacle : "splitting would not be quicker");
  }
  return reason;
}

}  // namespace cliffless::plan
