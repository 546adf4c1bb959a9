// Timings with CUDA events that say something other than what the program's author thinks.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "explain/rules.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using findings::Id;
using report::format_seconds;

/// All the timings whose work is mostly the same launch.
using Samples = std::vector<const TimedWork*>;

double reading_of(const TimedWork& work) { return trace::to_seconds(work.timing.reading); }

/// As far as it kept the device waiting. A library does much else before it loads a module, which
/// CUPTI does not time. So the whole wait up to the last module counts, less our own work.
double loading_in(const Profile& profile, const TimedWork& work) {
  trace::Nanoseconds loaded = work.idle_since;
  for (const auto& module : profile.all<trace::Module>()) {
    if (module.time < work.idle_until) loaded = std::max(loaded, module.time);
  }
  trace::Nanoseconds wait = loaded - work.idle_since;
  for (const auto& stall : profile.all<trace::Stall>()) {
    const auto overlap =
        std::min(stall.start + stall.duration, loaded) - std::max(stall.start, work.idle_since);
    if (stall.cause == trace::Stall::Cause::tracing && overlap > 0) wait -= overlap;
  }
  const double loading =
      std::max(0.0, trace::to_seconds(wait)) + profile.stalled(loaded, work.timing.stop);
  return std::min(loading, reading_of(work) - work.seconds);
}

std::optional<Finding> cold_start(const Profile& profile, const Samples& samples) {
  // With more, the first may be meant as a warm-up, and a median does not feel it.
  constexpr std::size_t most_samples = 3;
  if (samples.size() > most_samples) return std::nullopt;
  const TimedWork& work = *samples.front();
  const double loading = loading_in(profile, work);
  if (loading < std::max(20e-6, work.seconds / 10)) return std::nullopt;
  return Finding{
      .id = Id::cold_start,
      .evidence = fmt::format("The program's timing of its first launch includes {} of waiting for "
                              "its code to load, beside {} of work on the GPU.",
                              format_seconds(loading), format_seconds(work.seconds)),
      .cause =
          "CUDA loads a kernel when it is first launched, and compiles it then if it must. The "
          "GPU waits meanwhile, between the two events.",
      .advice = "Run the work once before timing it. cliffless::measure does.",
      .figures = {{"loading_seconds", loading}, {"work_seconds", work.seconds}},
      .seconds = loading};
}

std::optional<Finding> too_short_to_time(const Samples& samples) {
  const auto is_sound = [](const TimedWork* work) {
    return work->seconds >= least_kernel_seconds || work->was_queued;
  };
  if (std::ranges::any_of(samples, is_sound)) return std::nullopt;
  const TimedWork& work = *samples.back();
  return Finding{
      .id = Id::too_short_to_time,
      .evidence = fmt::format("The program times only {} of work between two events.",
                              format_seconds(work.seconds)),
      .cause =
          "Recording the events and launching take a few microseconds themselves, and events "
          "resolve about half of one. So the reading is mostly overhead.",
      .advice =
          "Time a larger problem, or a hundred launches between one pair of events. "
          "cliffless::measure queues them first, so that the host's time stays out.",
      .figures = {{"samples", samples.size()}, {"work_seconds", work.seconds}}};
}

std::optional<Finding> single_sample(const Samples& samples) {
  // Long work, or many steps, even out the noise by themselves.
  const TimedWork& work = *samples.front();
  if (work.timings > 1 || work.repeats > 1 || work.operations > 16 || work.seconds > 1)
    return std::nullopt;
  return Finding{
      .id = Id::single_sample,
      .evidence =
          fmt::format("The program times it once, over {} of work.", format_seconds(work.seconds)),
      .cause =
          "One sample depends on the clocks, the caches and other users at that moment, and "
          "does not show by how much.",
      .advice = "Take at least five, and report their median and spread. cliffless::measure does.",
      .figures = {{"work_seconds", work.seconds}}};
}

}  // namespace

Findings check_timings(const Profile& profile) {
  std::map<std::uint32_t, Samples> by_launch;
  for (const TimedWork& work : profile.timed_work()) {
    if (work.kernel) by_launch[*work.kernel].push_back(&work);
  }
  Findings all;
  for (const auto& [launch, samples] : by_launch) {
    for (auto finding :
         {cold_start(profile, samples), too_short_to_time(samples), single_sample(samples)}) {
      if (finding) finding->kernel = profile.name_of(launch);
      add_any(all, std::move(finding));
    }
  }
  return all;
}

}  // namespace cliffless::explain
