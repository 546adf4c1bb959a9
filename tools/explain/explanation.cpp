#include "explain/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "binary/names.hpp"
#include "explain/coverage.hpp"
#include "explain/rules.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using findings::Id;
using trace::Operation;

/// Gaps count only between neighbours that are both in it.
void add_main_part(Breakdown& time, const Profile& profile) {
  std::set<trace::Correlation> breaks;  // a replay is no idleness, nor is the time between samples
  for (const auto& replay : profile.all<trace::Replay>())
    breaks.insert({replay.correlation, replay.correlation + 1});
  for (const auto& timing : profile.all<trace::Timing>()) breaks.insert(timing.first);
  Coverage busy;
  const Operation* last = nullptr;
  for (const Operation& operation : profile.all<Operation>()) {
    const double gap = trace::to_seconds(operation.start - busy.end());
    const double seconds = busy.add(operation.start, operation.end());
    const Operation* before =
        std::exchange(last, profile.is_in_main_part(operation.correlation) ? &operation : nullptr);
    if (last == nullptr) continue;
    const bool follows = before != nullptr && breaks.upper_bound(before->correlation) ==
                                                  breaks.upper_bound(operation.correlation);
    time.main_part += seconds + (follows ? std::max(0.0, gap) : 0);
    time.main_part_busy += seconds;
  }
}

Breakdown break_down(std::span<const Profile> profiles) {
  Breakdown time;
  std::vector<const Operation*> operations;
  for (const Profile& profile : profiles) {
    for (const Operation& operation : profile.all<Operation>()) operations.push_back(&operation);
    for (const auto& replay : profile.all<trace::Replay>())
      time.replays += trace::to_seconds(replay.duration);
    time.loading += profile.stalled(0, INT64_MAX);
    add_main_part(time, profile);
  }
  if (operations.empty()) return time;
  std::ranges::sort(operations, {}, &Operation::start);
  time.before_first = trace::to_seconds(operations.front()->start);
  Coverage busy, kernels, uploads, downloads, device_copies;
  for (const Operation* operation : operations) {
    const auto add_to = [operation](Coverage& coverage) {
      return coverage.add(operation->start, operation->end());
    };
    time.busy += add_to(busy);
    switch (operation->type) {
      case Operation::Type::kernel: time.kernels += add_to(kernels); break;
      case Operation::Type::upload:
        time.uploads += add_to(uploads);
        time.uploaded_bytes += operation->bytes;
        break;
      case Operation::Type::download:
        time.downloads += add_to(downloads);
        time.downloaded_bytes += operation->bytes;
        break;
      default: time.device_copies += add_to(device_copies);
    }
  }
  return time;
}

std::vector<KernelProfile> merge_kernels(std::span<const Profile> profiles) {
  using Key = std::tuple<std::string_view, std::string_view, trace::Dimensions, trace::Dimensions,
                         int, std::int64_t>;
  std::map<Key, std::size_t> places;
  std::vector<KernelProfile> all;
  for (const Profile& profile : profiles) {
    for (const auto& [id, kernel] : profile.kernels()) {
      const Key key(kernel.symbol, kernel.device.name, kernel.grid, kernel.block,
                    kernel.needs.registers, kernel.needs.shared_bytes);
      const auto [place, is_new] = places.try_emplace(key, all.size());
      if (is_new) {
        all.push_back(kernel);
        continue;
      }
      KernelProfile& sum = all[place->second];
      sum.launches += kernel.launches;
      sum.seconds += kernel.seconds;
      sum.seconds_alone += kernel.seconds_alone;
      sum.is_set_up &= kernel.is_set_up;
      if (!sum.counters) sum.counters = kernel.counters;
    }
  }
  std::ranges::stable_sort(all, std::greater(), &KernelProfile::seconds);
  return all;
}

Findings check(const KernelProfile& kernel) {
  if (!kernel.library.empty()) return {};  // nobody who reads this can change its code
  Findings all = check_kernel(kernel);
  // Without the optimiser, the rest are only symptoms.
  if (!all.empty() && all.front().id == Id::debug_build) return {all.front()};
  for (Finding& finding : check_counters(kernel)) all.push_back(std::move(finding));
  for (Finding& finding : all) finding.is_set_up = kernel.is_set_up;
  return all;
}

/// One finding for a kernel's flaw, however many processes and configurations show it. It has the
/// evidence of the costliest, and the cost of all.
Findings merge_findings(Findings all) {
  findings::rank(all);
  std::map<std::tuple<Id, std::string, std::string>, std::vector<Finding*>> alike;
  for (Finding& finding : all)
    alike[{finding.id, finding.kernel, finding.cause}].push_back(&finding);
  Findings merged;
  for (const auto& [key, cases] : alike) {
    Finding& first = merged.emplace_back(std::move(*cases.front()));
    for (const Finding* other : std::span(cases).subspan(1)) {
      if (first.seconds) *first.seconds += other->seconds.value_or(0);
    }
    if (cases.size() > 1) {
      first.evidence +=
          fmt::format(" This is one of {} such configurations or processes.", cases.size());
    }
  }
  return merged;
}

Findings find_all(std::span<const Profile> profiles, const Explanation& explanation) {
  Findings all;
  const auto add = [&all](const Findings& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  for (const Profile& profile : profiles) {
    for (const auto rules : {check_launches, check_timings, check_host, check_transfers,
                             check_compilations, check_library_calls})
      add(rules(profile));
  }
  for (const KernelProfile& kernel : explanation.kernels) add(check(kernel));
  all = merge_findings(std::move(all));

  // These three matter whatever they cost here: they spoil a timing, or cost more another time.
  std::erase_if(all, [&](const Finding& finding) {
    if (finding.id == Id::cold_start || finding.id == Id::debug_build || finding.id == Id::ptx_jit)
      return false;
    return finding.seconds && *finding.seconds < explanation.least_seconds(finding.is_set_up);
  });
  findings::rank(all);
  return all;
}

/// If a kernel crashes, all that was queued behind it is lost too.
std::string note_on_unfinished(const Profile& profile) {
  const Operation& first =
      std::ranges::min_element(profile.all<trace::Untimed>(), {}, [](const auto& untimed) {
        return untimed.operation.correlation;
      })->operation;
  const auto& launches = profile.all<trace::Launch>();
  const auto launch = std::ranges::find(launches, first.launch, &trace::Launch::id);
  if (first.type != Operation::Type::kernel || launch == launches.end())
    return "Some work on the GPU did not finish, and is left out.";
  return fmt::format(
      "{} did not finish: it crashed, or the program ended first. It is left out, with the work "
      "behind it. If it crashed, compute-sanitizer shows where.",
      binary::brief(profile.describe(*launch).name(), 80));
}

bool times_short_work(const Profile& profile) {
  const auto is_short = [](const TimedWork& work) {
    return work.kernel &&
           work.seconds < 2 * least_kernel_seconds * static_cast<double>(work.operations);
  };
  return std::ranges::any_of(profile.timed_work(), is_short) ||
         std::ranges::any_of(profile.clocked_work(), is_short);
}

}  // namespace

double Explanation::least_seconds(bool is_set_up) const {
  double main_seconds = 0;
  for (const KernelProfile& kernel : kernels) main_seconds += kernel.is_set_up ? 0 : kernel.seconds;
  return 0.05 * (is_set_up ? time.kernels : std::min(main_seconds, time.kernels));
}

Explanation explain(trace::Trace trace) {
  Explanation explanation;
  std::vector<Profile> profiles;
  profiles.reserve(trace.processes.size());
  std::set<std::string> notes;
  for (auto& [id, process] : trace.processes) {
    for (const auto& note : process.all<trace::Note>()) notes.insert(binary::printable(note.text));
    const Profile& profile = profiles.emplace_back(std::move(process));
    explanation.is_partial |= !profile.all<trace::Mark>().empty();
    if (times_short_work(profile)) {
      notes.insert(
          "Tracing adds microseconds to each launch, so the program's own timings of short kernels "
          "are too high in this run, and may be in the wrong order. The table has the times on the "
          "GPU.");
    }
    if (profile.all<trace::Untimed>().empty()) continue;
    notes.insert(note_on_unfinished(profile));
    explanation.has_unfinished_work = true;
  }
  if (trace.damaged_lines > 0) {
    notes.insert(
        fmt::format("{} could not be read.", report::counted(trace.damaged_lines, "record")));
  }

  explanation.processes = profiles.size();
  explanation.notes.assign(notes.begin(), notes.end());
  explanation.time = break_down(profiles);
  explanation.kernels = merge_kernels(profiles);
  for (const KernelProfile& kernel : explanation.kernels) {
    if (std::ranges::count(explanation.devices, kernel.device.name, &trace::Device::name) == 0)
      explanation.devices.push_back(kernel.device);
  }
  explanation.findings = find_all(profiles, explanation);
  explanation.timeline = make_timeline(profiles);
  return explanation;
}

}  // namespace cliffless::explain
