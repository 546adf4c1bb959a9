#include "report/cliffs.hpp"

#include <algorithm>
#include <map>

#include "report/parameters.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

constexpr std::size_t most_lines = 12;

double time_of(const Attempt& attempt) { return seconds_of(attempt).value_or(0); }

/// Of the case with one size greater by one, for each size.
std::vector<std::string> greater_neighbours(const Result& result) {
  std::vector<std::string> all;
  Result other{.op = result.op, .parameters = result.parameters};
  for (Parameter& parameter : other.parameters) {
    auto* size = std::get_if<std::int64_t>(&parameter.value);
    if (size == nullptr || std::ranges::count(size_flags, parameter.flag) == 0) continue;
    ++*size;
    all.push_back(arguments_of(other));
    --*size;
  }
  return all;
}

std::string command_for(const Cliff& cliff, const Machine& machine) {
  std::string arguments = arguments_of(*cliff.result);
  if (cliff.neighbour != nullptr) {
    arguments.insert(cliff.result->op.size(),
                     fmt::format(" {}", fmt::join(sides_of(*cliff.neighbour), "x")));
  }
  const bool is_usual = machine.device == "cuda:0";
  return "cliffless bench " + arguments + (is_usual ? "" : " --device " + machine.device);
}

template <class Figure>
std::string list_text(const std::string& title, const std::string& figure_name,
                      std::span<const Cliff> cliffs, const Machine& machine, const Figure& figure) {
  if (cliffs.empty()) return fmt::format("\n{}: none\n", title);
  Grid grid{{figure_name, "time", "peer", "kernel", "to reproduce"}};
  for (const Cliff& cliff : most_telling(cliffs, most_lines)) {
    const Result& result = *cliff.result;
    grid.rows.push_back({fmt::format("{:.2f}", figure(cliff)), format_seconds(time_of(result.ours)),
                         result.peer.timing ? format_seconds(time_of(result.peer)) : "-",
                         result.ours.name, command_for(cliff, machine)});
  }
  const std::string shown =
      cliffs.size() > most_lines ? fmt::format(", of which {} are shown", most_lines) : "";
  return grid_text(fmt::format("{}: {}{}", title, cliffs.size(), shown), std::move(grid));
}

}  // namespace

Cliffs find_cliffs(std::span<const Result> results, double least_bytes) {
  Cliffs cliffs;
  std::map<std::string, const Result*> large;
  for (const Result& result : results) {
    if (!result.ok()) continue;
    if (const double speedup = result.speedup().value_or(1);
        speedup < 0.95 && time_of(result.ours) - time_of(result.peer) > 0.5e-6)
      cliffs.losses.push_back({&result, 1 / speedup});
    if (result.bytes >= least_bytes && integer_of(result, "pad") == 0)
      large.emplace(arguments_of(result), &result);
  }
  const auto efficiency = [](const Result* result) { return result->efficiency().value_or(1); };
  for (const auto& [arguments, result] : large) {
    if (efficiency(result) < 0.5) cliffs.inefficient.push_back({result, 1 / efficiency(result)});
    for (const std::string& next : greater_neighbours(*result)) {
      const auto neighbour = large.find(next);
      if (neighbour == large.end()) continue;
      const auto [worse, better] = std::ranges::minmax(result, neighbour->second, {}, efficiency);
      if (const double depth = efficiency(better) / efficiency(worse); depth > 1.3)
        cliffs.drops.push_back({worse, depth, better});
    }
  }
  for (auto* list : {&cliffs.inefficient, &cliffs.drops, &cliffs.losses})
    std::ranges::stable_sort(*list, std::greater(), &Cliff::depth);
  return cliffs;
}

std::vector<Cliff> most_telling(std::span<const Cliff> cliffs, std::size_t count) {
  std::map<std::string, int> seen;
  std::multimap<int, Cliff> by_rank_in_kind;
  for (const Cliff& cliff : cliffs) {
    const Result& result = *cliff.result;
    by_rank_in_kind.emplace(seen[result.op + text_of(result, "type") + result.ours.name]++, cliff);
  }
  std::vector<Cliff> chosen;
  for (const auto& [rank, cliff] : by_rank_in_kind) {
    if (chosen.size() < count) chosen.push_back(cliff);
  }
  std::ranges::stable_sort(chosen, std::greater(), &Cliff::depth);
  return chosen;
}

std::string cliffs_text(const Cliffs& cliffs, const Machine& machine) {
  const auto inverse = [](const Cliff& cliff) { return 1 / cliff.depth; };
  return list_text("Under half of the limit", "efficiency", cliffs.inefficient, machine, inverse) +
         list_text("Steps of one that cost over 1.3x beyond the added work", "cost", cliffs.drops,
                   machine, [](const Cliff& cliff) { return cliff.depth; }) +
         list_text("Losses to the peer", "speed-up", cliffs.losses, machine, inverse);
}

}  // namespace cliffless::report
