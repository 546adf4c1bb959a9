// Timings that say something other than what the program's author thinks.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

/// As far as it kept the device waiting.
double loading_in(const Profile& profile, const TimedWork& work) {
  double seconds = profile.stalled(work.idle_since, work.timing.stop);
  for (const auto& stall : profile.all<trace::Stall>()) {
    if (stall.cause == trace::Stall::Cause::starting && stall.start >= work.timing.start &&
        stall.start < work.timing.stop)
      seconds += trace::to_seconds(stall.duration);
  }
  return std::min(seconds, reading_of(work) - work.seconds);
}

/// Events of a stream that the work is not in.
bool events_miss(const TimedWork& work) {
  return work.seconds >= least_kernel_seconds && reading_of(work) < work.least_stream_seconds / 2;
}

/// `is_last` if no timing follows, whose start would be one of the later reads.
bool clock_misses(const TimedWork& work, bool is_last) {
  const trace::Timing& x = work.timing;
  constexpr int reads_of_polling = 8;
  const bool is_timed_to_the_end_too =
      x.later_reads >= reads_of_polling ||
      (x.later_reads >= (is_last ? 1 : 2) && x.last_read > work.end);
  const double unfinished = std::min(work.seconds, trace::to_seconds(work.end - x.stop));
  return unfinished >= std::max(least_kernel_seconds, work.seconds / 2) && !is_timed_to_the_end_too;
}

/// It reads the clock to know when to wake.
bool is_pythons_sleep(const Profile& profile, const TimedWork& work) {
  const auto lines = profile.sources().of_site(work.timing.site);
  return !lines.empty() && lines[0].text.find("sleep(") != std::string::npos;
}

std::optional<Finding> timer_misses_work(const Profile& profile, const Samples& samples) {
  const bool is_on_host = samples.front()->timing.is_on_host();
  Samples missed;
  for (const TimedWork* work : samples) {
    // One read in each turn of a loop is a progress bar's, or a clock for the whole loop.
    const bool is_a_pair =
        work->timing.later_reads > 0 || work->is_before_copy || samples.size() <= 3;
    if (is_on_host ? is_a_pair && clock_misses(*work, work == &profile.clocked_work().back())
                   : events_miss(*work))
      missed.push_back(work);
  }
  if (2 * missed.size() <= samples.size()) return std::nullopt;
  const TimedWork& work = *missed.back();
  return Finding{
      .id = Id::timer_misses_work,
      .evidence = fmt::format(
          "The program {} {} for {} of work{}.",
          is_on_host ? "reads the host's clock after" : "reads", format_seconds(reading_of(work)),
          format_seconds(work.seconds),
          is_on_host ? ", which has not finished by then" : " that it queued between two events"),
      .cause = is_on_host
                   ? "A launch returns before its kernel runs. So the clock times the launch, and "
                     "the work is charged to whatever waits next, such as a copy."
                   : "An event waits only for its own stream. The default one does not wait for a "
                     "non-blocking stream, and PyTorch's and CuPy's may be such.",
      .advice = is_on_host ? "Call cudaDeviceSynchronize, or torch.cuda.synchronize, before each "
                             "read of the clock."
                           : "Record both events in the stream that has the work.",
      .figures = {{"work_seconds", work.seconds}, {"reading_seconds", reading_of(work)}}};
}

std::optional<Finding> hot_cache(const KernelProfile& kernel) {
  const auto bytes = static_cast<double>(kernel.footprint);
  const double from_memory = bytes / kernel.device.bandwidth;  // it may read that, and write it
  if (kernel.launches < 3 || kernel.blocks() < kernel.device.multiprocessors ||
      kernel.footprint > kernel.device.cache_bytes || !(2 * from_memory >= kernel.seconds_each()) ||
      !std::isfinite(from_memory))
    return std::nullopt;
  return Finding{
      .id = Id::hot_cache,
      .evidence = fmt::format(
          "The program times it again and again on at most {}, which fits in the {} of L2 cache. "
          "It takes {}, and to move that much once from device memory takes {} at best.",
          report::format_bytes(bytes),
          report::format_bytes(static_cast<double>(kernel.device.cache_bytes)),
          format_seconds(kernel.seconds_each()), format_seconds(from_memory)),
      .cause =
          "Each launch finds its data where the last one left it, so this measures the cache. Real "
          "data may not be there.",
      .advice =
          "If it would not be, take turns among enough buffers to pass the cache, or overwrite "
          "that between launches. cliffless::measure does.",
      .figures = {{"bytes", bytes}, {"cache_bytes", kernel.device.cache_bytes}}};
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
                              "CUDA to start or for code to load, beside {} of work on the GPU.",
                              format_seconds(loading), format_seconds(work.seconds)),
      .cause =
          "CUDA starts at the first call, loads a kernel when it is first launched, and compiles "
          "it then if it must. The GPU waits meanwhile, and the timer runs.",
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
  return Finding{.id = Id::too_short_to_time,
                 .evidence = fmt::format("The program times only {} of work between two events.",
                                         format_seconds(work.seconds)),
                 .cause =
                     "Recording the events and launching take a few microseconds themselves, and "
                     "events resolve about half of one. So the reading is mostly overhead.",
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
          "One sample depends on the clocks, the caches and other users at that moment, and does "
          "not show by how much.",
      .advice = "Take at least five, and report their median and spread. cliffless::measure does.",
      .figures = {{"work_seconds", work.seconds}}};
}

}  // namespace

Findings check_timings(const Profile& profile) {
  std::map<std::uint32_t, Samples> by_launch;
  for (const TimedWork& work : profile.timed_work()) {
    if (work.kernel) by_launch[*work.kernel].push_back(&work);
  }
  // Where there are events, the host's clock is there for something else.
  for (const TimedWork& work : profile.clocked_work()) {
    if (is_pythons_sleep(profile, work)) continue;
    if (work.kernel &&
        (!by_launch.contains(*work.kernel) || by_launch[*work.kernel][0]->timing.is_on_host()))
      by_launch[*work.kernel].push_back(&work);
  }
  Findings all;
  for (const auto& [launch, samples] : by_launch) {
    const TimedWork& first = *samples.front();
    Findings found;
    add_any(found, timer_misses_work(profile, samples));
    // With copies, the host's clock is likely to be for the whole job, start-up included.
    if (!first.timing.is_on_host() ||
        (found.empty() && !first.has_copies && first.idle_since == first.timing.start))
      add_any(found, cold_start(profile, samples));
    if (!first.timing.is_on_host()) {
      add_any(found, too_short_to_time(samples));
      add_any(found, single_sample(samples));
    }
    // If the timing is mostly of the host, the cache changes little.
    const TimedWork& last = *samples.back();
    // A solver is timed once over many steps, and its data does stay in the cache.
    const bool is_benchmark = samples.size() >= 3 || (last.operations <= 200 && last.is_one_kernel);
    if (is_benchmark && !last.has_copies && reading_of(last) < 4 * last.seconds &&
        profile.kernels().contains(launch))
      add_any(found, hot_cache(profile.kernels().at(launch)));
    const auto sited =
        std::ranges::find_if(samples, [](const TimedWork* x) { return x->timing.site != 0; });
    for (Finding& finding : found) {
      finding.kernel = profile.name_of(launch);
      if (sited != samples.end()) finding.lines = profile.sources().of_site((*sited)->timing.site);
      all.push_back(std::move(finding));
    }
  }
  return all;
}

}  // namespace cliffless::explain
