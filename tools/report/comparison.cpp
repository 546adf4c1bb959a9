#include "report/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "report/grid.hpp"
#include "report/parameters.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

/// Timers on a GPU and on the host scatter by this much from one process to the next.
constexpr double resolution_seconds = 0.2e-6;

/// A failure counts as endless.
double time_of(const Result& result) { return seconds_of(result.ours).value_or(HUGE_VAL); }

double ratio_of(const Change& change) { return time_of(*change.after) / time_of(*change.before); }

/// A case that was run twice counts as failed if it failed once, and else by its better time.
std::map<std::string, const Result*> by_case(const Run& run) {
  std::map<std::string, const Result*> cases;
  for (const Result& result : run.results) {
    const Result*& kept = cases.try_emplace(arguments_of(result), &result).first->second;
    if (kept->ok() && (!result.ok() || time_of(result) < time_of(*kept))) kept = &result;
  }
  return cases;
}

std::vector<Change>& list_for(const Change& change, Comparison& all, double tolerance) {
  const auto& [before, after] = std::tie(change.before->ours.timing, change.after->ours.timing);
  if (!after) return all.failing;
  if (!before) return all.mended;
  const auto [shorter, longer] = std::minmax(before->seconds, after->seconds);
  const double noise = shorter * (tolerance + (before->spread + after->spread) / 2);
  if (longer - shorter <= std::max(noise, resolution_seconds)) return all.same;
  return after->seconds > before->seconds ? all.slower : all.faster;
}

std::string changes_text(std::string_view title, const std::vector<Change>& changes) {
  const auto time = [](const Result* result) -> std::string {
    if (result == nullptr) return "-";
    return result->ok() ? format_seconds(time_of(*result)) : "failed";
  };
  Grid grid{{"before", "after", "time", "cliffless bench ..."}};
  for (const Change& change : changes) {
    const auto& [before, after] = change;
    grid.rows.push_back(
        {time(before), time(after),
         after->ok() && before->ok() ? fmt::format("{:+.0f}%", 100 * (ratio_of(change) - 1)) : "",
         arguments_of(*after) + (after->ok() ? "" : "  # " + after->ours.failure)});
  }
  return grid_text(title, std::move(grid));
}

}  // namespace

Comparison compare(const Run& before, const Run& after, double tolerance) {
  Comparison all;
  const auto old_cases = by_case(before);
  for (const auto& [arguments, result] : by_case(after)) {
    const auto old = old_cases.find(arguments);
    if (old == old_cases.end()) {
      ++all.only_after;
      if (!result->ok()) all.failing.push_back({nullptr, result});
      continue;
    }
    ++all.common;
    const Change change{old->second, result};
    list_for(change, all, tolerance).push_back(change);
  }
  all.only_before = old_cases.size() - all.common;
  std::ranges::stable_sort(all.slower, std::greater(), ratio_of);
  std::ranges::stable_sort(all.faster, std::less(), ratio_of);
  return all;
}

std::string comparison_text(const Comparison& all) {
  std::string text = fmt::format("Of {}: {} faster, {} slower, {} the same within noise",
                                 counted(all.common, "common case"), all.faster.size(),
                                 all.slower.size(), all.same.size());
  if (!all.mended.empty()) text += fmt::format(", {} no longer failing", all.mended.size());
  text += all.failing.empty() ? ".\n" : fmt::format(". {} FAILED.\n", all.failing.size());
  double log_sum = 0;
  std::size_t timed = 0;
  for (const auto* changes : {&all.faster, &all.slower, &all.same}) {
    for (const Change& change : *changes) log_sum += std::log(ratio_of(change));
    timed += changes->size();
  }
  if (timed > 1) {
    text += fmt::format("The geometric mean of the times moved by {:+.1f}%.\n",
                        100 * std::expm1(log_sum / static_cast<double>(timed)));
  }
  if (all.only_before + all.only_after > 0) {
    text += fmt::format("Not compared: {} only in the old file, and {} only in the new.\n",
                        all.only_before, all.only_after);
  }
  return text + changes_text("FAILED", all.failing) + changes_text("Slower", all.slower) +
         changes_text("Faster", all.faster) + changes_text("No longer failing", all.mended);
}

}  // namespace cliffless::report
