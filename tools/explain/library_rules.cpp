// Calls of cuBLAS, cuSOLVER and MAGMA that the drop-in watched.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "binary/names.hpp"
#include "explain/rules.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using findings::Id;
using report::format_seconds;
using trace::Operation;
using trace::to_seconds;

std::vector<trace::Correlation> launches_of(const Profile& profile, std::uint32_t kind) {
  std::vector<trace::Correlation> calls;
  for (const auto& launch : profile.all<trace::LibraryLaunch>()) {
    if (launch.kind == kind) calls.push_back(launch.correlation);
  }
  return calls;
}

Findings library_cliffs(const Profile& profile) {
  const auto costs = trace::call_costs(profile.process());
  Findings all;
  for (const trace::Trial& trial : profile.all<trace::Trial>()) {
    const auto found = costs.find(trial.kind);
    if (found == costs.end()) continue;
    const trace::CallCost& cost = found->second;
    const auto calls = static_cast<double>(cost.calls);
    const double each = cost.seconds / calls;
    if (each < 2 * trial.floor_seconds || each < 1.5 * trial.seconds) continue;
    all.push_back({.id = Id::library_cliff,
                   .kernel = profile.name_of(cost.launch),
                   .evidence = fmt::format(
                       "{} took {} a call, where the floor is {}: an efficiency of {:.2f}. Our "
                       "kernel took {} on that shape, so it should be {} times as fast.",
                       binary::printable(trial.call), format_seconds(each),
                       format_seconds(trial.floor_seconds), trial.floor_seconds / each,
                       format_seconds(trial.seconds), report::format_number(each / trial.seconds)),
                   .cause = "The library's kernels are tuned for larger or squarer matrices, and "
                            "none suits this shape.",
                   .advice = "Run the program under `cliffless run`, which serves these calls with "
                             "our kernels. Or call the library.",
                   .figures = {{"speedup", each / trial.seconds},
                               {"calls", calls},
                               {"call_seconds", each},
                               {"floor_seconds", trial.floor_seconds},
                               {"cliffless_seconds", trial.seconds}},
                   .seconds = (each - trial.seconds) * calls,
                   .lines = profile.site_among(launches_of(profile, trial.kind))});
  }
  return all;
}

/// Calls on one batch of small matrices, with nothing but kernels and copies on the device between.
struct Chain {
  std::int64_t batch = 0, longest_side = 0;
  double calls = 0, products = 0, links = 0;
  double seconds = 0;
  std::vector<trace::Correlation> launches = {};

  [[nodiscard]] bool is_fusable() const {
    return calls >= 3 && products >= 2 && 3 * links >= calls;
  }
};

std::vector<Chain> fusable_chains(const Profile& profile) {
  constexpr std::int64_t longest_side = 16, least_batch = 256;
  std::map<std::uint32_t, trace::CallKind> kinds;
  for (const auto& kind : profile.all<trace::CallKind>()) kinds[kind.kind] = kind;
  std::map<trace::Correlation, trace::LibraryLaunch> launches;
  for (const auto& launch : profile.all<trace::LibraryLaunch>())
    launches[launch.correlation] = launch;
  std::vector<Chain> chains(1);
  const auto break_off = [&chains] {
    if (!chains.back().is_fusable()) chains.pop_back();
    chains.emplace_back();
  };
  for (const Operation& operation : profile.all<Operation>()) {
    const auto found = launches.find(operation.correlation);
    if (found == launches.end() || !profile.is_in_main_part(operation.correlation)) {
      // An upload may be of an array of pointers, and a download a look at the statuses.
      if (operation.type == Operation::Type::download && operation.bytes > 4 * chains.back().batch)
        break_off();
      continue;
    }
    const trace::LibraryLaunch& launch = found->second;
    const trace::CallKind& kind = kinds[launch.kind];
    const bool is_small = kind.longest_side <= longest_side && kind.batch >= least_batch;
    if (!is_small || kind.batch != chains.back().batch) break_off();
    if (!is_small) continue;
    Chain& chain = chains.back();
    chain.batch = kind.batch;
    chain.longest_side = std::max(chain.longest_side, kind.longest_side);
    chain.seconds += to_seconds(operation.duration);
    if (!launch.is_first) continue;
    chain.launches.push_back(launch.correlation);
    ++chain.calls;
    chain.products += kind.is_product ? 1 : 0;
    chain.links += launch.is_chained ? 1 : 0;
  }
  break_off();
  chains.pop_back();
  return chains;
}

std::optional<Finding> fusable_chain(const Profile& profile) {
  const std::vector<Chain> chains = fusable_chains(profile);
  if (chains.empty()) return std::nullopt;
  const Chain& costliest = *std::ranges::max_element(chains, {}, &Chain::seconds);
  Chain all;
  for (const Chain& chain : chains) {
    if (chain.batch != costliest.batch) continue;
    all.calls += chain.calls;
    all.links += chain.links;
    all.seconds += chain.seconds;
    all.launches.insert(all.launches.end(), chain.launches.begin(), chain.launches.end());
  }
  return Finding{
      .id = Id::fusable_chain,
      .evidence = fmt::format("{:.0f} calls on {} matrices with sides of up to {} took {}, and "
                              "{:.0f} of them read what one just before had written.",
                              all.calls, costliest.batch, costliest.longest_side,
                              format_seconds(all.seconds), all.links),
      .cause =
          "Each call is a launch and a pass through memory, though an item's matrices would fit in "
          "a few threads' registers.",
      .advice =
          "Put the steps in one function under @cliffless.fuse, or in a cliffless::fuse::Program, "
          "which makes them one kernel.",
      .figures = {{"calls", all.calls},
                  {"batch", costliest.batch},
                  {"longest_side", costliest.longest_side}},
      .seconds = all.seconds,
      .lines = profile.site_among(all.launches),
      .subject = "a chain of small-matrix calls"};
}

}  // namespace

Findings check_library_calls(const Profile& profile) {
  Findings all = library_cliffs(profile);
  add_any(all, fusable_chain(profile));
  return all;
}

}  // namespace cliffless::explain
