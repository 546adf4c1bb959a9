#include "bench/hunt.hpp"

namespace cliffless::bench {
namespace {

constexpr std::size_t leads_of_a_kind = 8;

}  // namespace

void Hunt::step() {
  if (planned_.empty()) plan();
  const Case subject = planned_.front();
  planned_.pop_front();
  if (!ground_.holds(subject) || !labels_.insert(label_of(subject)).second) return;
  report::Result result = measure_(subject);
  // Among thousands of cases, some are bound to meet a disturbance.
  if (result.speedup().value_or(1) < 0.95) {
    report::Result again = measure_(subject);
    if (!again.ok() || again.speedup() > result.speedup()) result = std::move(again);
  }
  tried_.push_back(subject);
  results_.push_back(std::move(result));
}

void Hunt::plan() {
  // A survey reads every result, so they grow rarer.
  if (results_.size() > results_at_last_survey_ + results_at_last_survey_ / 16) {
    results_at_last_survey_ = results_.size();
    leads_.clear();
    const report::Cliffs found = cliffs();
    for (const auto* list : {&found.inefficient, &found.drops, &found.losses}) {
      for (const report::Cliff& cliff : most_telling(*list, leads_of_a_kind))
        leads_.push_back(cliff.result - results_.data());
    }
  }
  const bool climbs = !leads_.empty() && random_.below(5) == 0;
  plan_neighbours(climbs ? ground_.vary(tried_[leads_[random_.below(leads_.size())]], random_)
                         : ground_.draw(random_));
}

void Hunt::plan_neighbours(const Case& subject) {
  if (!ground_.is_large(subject) || random_.below(2) == 0) return planned_.push_back(subject);
  const auto [lesser, greater] = across_a_seam(subject, random_);
  planned_.insert(planned_.end(), {lesser, greater});
}

}  // namespace cliffless::bench
