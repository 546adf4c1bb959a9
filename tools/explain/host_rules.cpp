// How the host keeps the GPU waiting.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "binary/names.hpp"
#include "explain/coverage.hpp"
#include "explain/rules.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using findings::Id;
using report::format_seconds;
using trace::HostCall;
using trace::Operation;
using trace::to_seconds;

/// A longer gap between two kernels is other work on the host.
constexpr double longest_gap = 100e-6;

/// A benchmark that waits for each sample leaves the device idle on purpose.
bool is_timed_alone(const Profile& profile, trace::Correlation call) {
  return std::ranges::any_of(
      std::array{&profile.timed_work(), &profile.clocked_work()}, [call](const auto* all) {
        const auto after = std::ranges::upper_bound(
            *all, call, {}, [](const TimedWork& work) { return work.timing.first; });
        return after != all->begin() && call < std::prev(after)->timing.last &&
               std::prev(after)->operations <= 4;
      });
}

/// The commonest few, with their counts.
std::string names_in(const Profile& profile, const std::map<std::uint32_t, int>& launches) {
  std::map<std::string, int> counts;
  for (const auto& [launch, count] : launches)
    counts[binary::brief(profile.name_of(launch), 40)] += count;
  std::vector<std::pair<std::string, int>> names(counts.begin(), counts.end());
  std::ranges::stable_sort(names, std::greater(), [](const auto& x) { return x.second; });
  constexpr std::size_t most = 3;
  std::string text;
  for (const auto& [name, count] : std::span(names).first(std::min(names.size(), most)))
    text += fmt::format("{}{} of {}", text.empty() ? "" : ", ", count, name);
  return names.size() > most ? text + ", and others" : text;
}

std::optional<Finding> launch_bound(const Profile& profile) {
  std::map<int, Coverage> busy;
  std::map<std::uint32_t, int> counts;
  std::vector<trace::Correlation> calls;
  double waiting = 0, working = 0, all_work = 0;
  for (const Operation& operation : profile.all<Operation>()) {
    const double gap = profile.untraced_seconds(busy[operation.device].end(), operation.start);
    const double seconds = to_seconds(operation.duration);
    const double added = busy[operation.device].add(operation.start, operation.end());
    if (!profile.is_in_main_part(operation.correlation)) continue;
    all_work += added;
    if (operation.type != Operation::Type::kernel || operation.is_in_graph ||
        is_timed_alone(profile, operation.correlation) || seconds >= least_kernel_seconds)
      continue;
    calls.push_back(operation.correlation);
    if (gap <= seconds / 2 || gap >= longest_gap) continue;
    ++counts[operation.launch];
    waiting += gap;
    working += seconds;
  }
  double launches = 0;
  for (const auto& [launch, count] : counts) launches += count;
  if (launches < 200 || waiting < all_work / 2) return std::nullopt;
  return Finding{
      .id = Id::launch_bound,
      .kernel = profile.name_of(
          std::ranges::max_element(counts, {}, [](const auto& x) { return x.second; })->first),
      .evidence = fmt::format("They ran for {} each, and the GPU waited {} for each: {}.",
                              format_seconds(working / launches),
                              format_seconds(waiting / launches), names_in(profile, counts)),
      .cause =
          "A launch costs microseconds whatever its size, and somewhat more under tracing. With "
          "kernels this short, the launches set the pace.",
      .advice =
          "Do more in each launch: batch the items, or fuse the kernels. Or capture them in a CUDA "
          "graph, and do not synchronise between them.",
      .figures = {{"launches", launches},
                  {"waiting_seconds", waiting},
                  {"kernel_seconds", working}},
      .seconds = waiting,
      .lines = profile.site_among(calls),
      .subject = fmt::format("a loop of {:.0f} short launches", launches)};
}

/// A release first waits for the GPU, which is no loss.
double idle_seconds_in(const Profile& profile, const HostCall& call) {
  const auto& all = profile.all<Operation>();
  const auto after = std::ranges::lower_bound(all, call.end(), {}, &Operation::start);
  const trace::Nanoseconds busy_until = after == all.begin() ? 0 : std::prev(after)->end();
  return std::max(0.0, to_seconds(call.end() - std::max(call.start, busy_until)));
}

std::optional<Finding> allocation_in_loop(const Profile& profile) {
  const double kernel_seconds = profile.main_kernel_seconds();
  struct Size {
    int releases = 0;
    double seconds = 0;
    std::vector<trace::Correlation> again;  ///< allocations after a release
  };
  std::map<std::int64_t, Size> sizes;
  for (const HostCall& call : profile.all<HostCall>()) {
    if (call.bytes == 0 || !profile.is_in_main_part(call.correlation)) continue;
    Size& size = sizes[call.bytes];
    if (call.type == HostCall::Type::release) ++size.releases;
    if (size.releases == 0) continue;
    if (call.type == HostCall::Type::allocate) size.again.push_back(call.correlation);
    size.seconds += idle_seconds_in(profile, call);
  }
  std::erase_if(sizes, [](const auto& entry) { return entry.second.again.size() < 8; });
  double seconds = 0, allocations = 0;
  for (const auto& [bytes, size] : sizes) {
    seconds += size.seconds;
    allocations += size.again.size();
  }
  if (sizes.empty() || kernel_seconds == 0 || seconds < kernel_seconds / 5) return std::nullopt;
  const auto& [bytes, costliest] =
      *std::ranges::max_element(sizes, {}, [](const auto& x) { return x.second.seconds; });
  return Finding{.id = Id::allocation_in_loop,
                 .evidence = fmt::format(
                     "It frees memory and allocates the same again {:.0f} times, such as {}. The "
                     "GPU was idle for {} of those calls, and the kernels took {}.",
                     allocations, report::format_bytes(static_cast<double>(bytes)),
                     format_seconds(seconds), format_seconds(kernel_seconds)),
                 .cause =
                     "To allocate or free memory the driver changes the GPU's page tables, and "
                     "first waits for all its work.",
                 .advice =
                     "Allocate once, before the loop, or use cudaMallocAsync, which keeps a pool. "
                     "Keep libraries' handles and plans too, and do not empty PyTorch's cache.",
                 .figures = {{"allocations", allocations}, {"bytes", bytes}},
                 .seconds = seconds,
                 .lines = profile.site_among(costliest.again)};
}

std::optional<Finding> setup_in_loop(const Profile& profile) {
  const double kernel_seconds = profile.main_kernel_seconds();
  struct Function {
    double seconds = 0;
    std::set<std::ptrdiff_t> turns;  ///< a framework may make many streams at once
    std::vector<trace::Correlation> calls;
  };
  std::map<std::uint32_t, Function> functions;
  const auto& operations = profile.all<Operation>();
  for (const HostCall& call : profile.all<HostCall>()) {
    if (call.type != HostCall::Type::setup || !profile.is_in_main_part(call.correlation)) continue;
    Function& function = functions[call.function];
    function.seconds += idle_seconds_in(profile, call);
    function.turns.insert(std::ranges::lower_bound(operations, call.end(), {}, &Operation::start) -
                          operations.begin());
    function.calls.push_back(call.correlation);
  }
  std::erase_if(functions, [](const auto& entry) { return entry.second.turns.size() < 8; });
  if (functions.empty()) return std::nullopt;
  const auto& [id, worst] =
      *std::ranges::max_element(functions, {}, [](const auto& x) { return x.second.seconds; });
  if (worst.seconds < kernel_seconds / 5) return std::nullopt;
  return Finding{
      .id = Id::setup_in_loop,
      .evidence = fmt::format(
          "It calls {} {} times. The GPU was idle for {} of those calls, and the kernels took {}.",
          binary::printable(profile.symbol(id)), worst.calls.size(), format_seconds(worst.seconds),
          format_seconds(kernel_seconds)),
      .cause =
          "That call goes to the operating system or does much else, and is meant for a program's "
          "start.",
      .advice = "Make it once, and keep the result.",
      .figures = {{"calls", worst.calls.size()}},
      .seconds = worst.seconds,
      .lines = profile.site_among(worst.calls)};
}

/// Between two kernels of one stream, with no timing to serve. The host may wait in order to read
/// managed or pinned memory, or to reuse a buffer that it has just copied from.
std::optional<Finding> needless_sync(const Profile& profile) {
  const double kernel_seconds = profile.main_kernel_seconds();
  std::set<trace::Correlation> waits, timings;
  std::set<trace::Correlation> programs_own;  // a sample, in which a library's are not
  for (const HostCall& call : profile.all<HostCall>()) {
    if (call.type != HostCall::Type::wait) continue;
    waits.insert(call.correlation);
    if (call.site != 0) programs_own.insert(call.correlation);
  }
  for (const auto* all : {&profile.timed_work(), &profile.clocked_work()}) {
    for (const TimedWork& work : *all) timings.insert({work.timing.first, work.timing.last});
  }
  std::vector<trace::Correlation> needless;
  double seconds = 0;
  const auto& all = profile.all<Operation>();
  for (std::size_t i = 1; i < all.size(); ++i) {
    const Operation &before = all[i - 1], &after = all[i];
    const auto is_between = [&](const std::set<trace::Correlation>& calls) {
      const auto call = calls.upper_bound(before.correlation);
      return call != calls.end() && *call <= after.correlation;
    };
    const double gap = profile.untraced_seconds(before.end(), after.start);
    if (before.type != Operation::Type::kernel || after.type != Operation::Type::kernel ||
        before.stream != after.stream || gap >= longest_gap || !is_between(waits) ||
        is_between(timings) || !profile.is_in_main_part(after.correlation) ||
        profile.footprint_at(after.correlation).is_host_visible)
      continue;
    needless.push_back(*waits.upper_bound(before.correlation));
    seconds += gap;
  }
  if (needless.size() < 50 || seconds < kernel_seconds / 5 ||
      std::ranges::none_of(needless, [&](auto call) { return programs_own.contains(call); }))
    return std::nullopt;
  return Finding{
      .id = Id::needless_sync,
      .evidence = fmt::format(
          "{} times the host waits for a kernel, copies nothing, and launches another in the same "
          "stream. The GPU was idle for {} in between, and the kernels took {}.",
          needless.size(), format_seconds(seconds), format_seconds(kernel_seconds)),
      .cause =
          "A stream runs its kernels in order anyway. After a wait its queue is empty, so the GPU "
          "idles through the next launch.",
      .advice =
          "Wait only where the host reads a result, such as a __managed__ variable. "
          "cudaGetLastError() checks a launch without waiting.",
      .figures = {{"waits", needless.size()}},
      .seconds = seconds,
      .lines = profile.site_among(needless)};
}

}  // namespace

Findings check_host(const Profile& profile) {
  Findings all;
  add_any(all, launch_bound(profile));
  add_any(all, allocation_in_loop(profile));
  add_any(all, setup_in_loop(profile));
  add_any(all, needless_sync(profile));
  return all;
}

}  // namespace cliffless::explain
