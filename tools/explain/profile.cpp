#include "explain/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "binary/names.hpp"
#include "explain/coverage.hpp"

namespace cliffless::explain {
namespace {

using trace::Nanoseconds;
using trace::Operation;
using Timer = trace::Timing::Timer;

template <class Map>
typename Map::mapped_type value_or_empty(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type();
}

std::map<trace::Configuration, Counters> counters_by_configuration(const trace::Process& process) {
  std::map<trace::Correlation, Counters> by_replay;
  for (const auto& count : process.all<trace::Count>())
    by_replay[count.replay].values[count.metric] = count.value;
  std::map<trace::Configuration, Counters> all;
  for (const auto& replay : process.all<trace::Replay>()) {
    const Counters& counters = by_replay[replay.correlation];
    if (counters.seconds() > 0) all[replay.configuration] = counters;
  }
  return all;
}

Nanoseconds overlap(const Profile::Periods& periods, Nanoseconds start, Nanoseconds end) {
  Nanoseconds sum = 0;
  for (auto next = periods.upper_bound(start); next != periods.end() && next->second < end; ++next)
    sum += std::min(next->first, end) - std::max(next->second, start);
  return sum;
}

}  // namespace

double volume_of(const trace::Dimensions& dimensions) {
  return static_cast<double>(dimensions[0]) * dimensions[1] * dimensions[2];
}

std::string text_of(const trace::Dimensions& dimensions) {
  const auto [x, y, z] = dimensions;
  if (z != 1) return fmt::format("{}x{}x{}", x, y, z);
  return y != 1 ? fmt::format("{}x{}", x, y) : std::to_string(x);
}

std::string KernelProfile::name() const { return binary::demangled(symbol); }

double KernelProfile::blocks() const { return volume_of(grid); }

std::optional<findings::Occupancy> KernelProfile::occupancy() const {
  const auto multiprocessor = findings::multiprocessor_of(device.sm);
  if (!multiprocessor) return std::nullopt;
  return findings::occupancy(*multiprocessor, needs);
}

Profile::Profile(trace::Process process)
    : process_(std::move(process)),
      sources_(process_),
      timed_work_(find_timed_work(process_, Timer::events)),
      clocked_work_(find_timed_work(process_, Timer::host_clock)) {
  for (const auto& symbol : all<trace::Symbol>()) symbols_[symbol.id] = symbol.text;
  for (const auto& origin : all<trace::Origin>()) origins_[origin.symbol] = origin;
  for (const auto& code : all<trace::Code>()) code_.emplace(code.kernel.symbol, code);
  find_main_part();
  add_up_kernels();
  find_stalls();
}

void Profile::find_main_part() {
  Stretches stretches;
  for (const trace::Timing& timing : all<trace::Timing>()) {
    if (timing.timer == Timer::measure) stretches.emplace_back(timing.first, timing.last);
  }
  // A timer around the whole program would otherwise swallow those of its kernels.
  for (const auto* timings : {&timed_work_, &clocked_work_}) {
    if (timings == &clocked_work_ && !stretches.empty()) break;
    for (const TimedWork& work : *timings) {
      if (work.operations > 0) stretches.emplace_back(work.timing.first, work.timing.last);
    }
  }
  set_main_part(stretches);

  // What it repeats counts too, if it times nothing or only a sliver.
  std::map<std::uint32_t, std::vector<const Operation*>> launches;
  Nanoseconds timed = 0, untimed = 0;
  for (const Operation& operation : all<Operation>()) {
    if (is_in_main_part(operation.correlation)) timed += operation.duration;
    if (operation.type == Operation::Type::kernel) launches[operation.launch].push_back(&operation);
  }
  for (const auto& [id, repeats] : launches) {
    if (repeats.size() < 3) continue;
    const auto [first, last] = std::ranges::minmax(repeats, {}, &Operation::correlation);
    stretches.emplace_back(first->correlation, last->correlation + 1);
    for (const Operation* operation : repeats)
      untimed += is_in_main_part(operation->correlation) ? 0 : operation->duration;
  }
  if (!main_part_.empty() && untimed <= 20 * timed) return;
  if (stretches.empty()) stretches.emplace_back(0, UINT32_MAX);
  set_main_part(stretches);
}

void Profile::set_main_part(Stretches stretches) {
  main_part_.clear();
  if (stretches.empty()) return;
  std::ranges::sort(stretches);
  auto [start, end] = stretches.front();
  for (const auto& [first, last] : stretches) {
    if (first > end) {
      main_part_[end] = start;
      start = first;
    }
    end = std::max(end, last);
  }
  main_part_[end] = start;
}

bool Profile::is_in_main_part(trace::Correlation call) const {
  const auto stretch = main_part_.upper_bound(call);
  return stretch != main_part_.end() && stretch->second <= call;
}

trace::Footprint Profile::footprint_at(trace::Correlation call) const {
  const auto& steps = all<trace::Footprint>();
  const auto after = std::ranges::upper_bound(steps, call, {}, &trace::Footprint::correlation);
  return after == steps.begin() ? trace::Footprint() : *std::prev(after);
}

std::vector<findings::Line> Profile::site_among(std::span<const trace::Correlation> calls) const {
  const std::set<trace::Correlation> wanted(calls.begin(), calls.end());
  for (const trace::HostCall& call : std::views::reverse(all<trace::HostCall>())) {
    if (call.site == 0 || !wanted.contains(call.correlation)) continue;
    if (auto lines = sources_.of_site(call.site); !lines.empty()) return lines;
  }
  return {};
}

KernelProfile Profile::describe(const trace::Launch& launch) const {
  const trace::Configuration& asked = launch.configuration;
  KernelProfile kernel;
  kernel.symbol = value_or_empty(symbols_, asked.symbol);
  const trace::Origin origin = value_or_empty(origins_, asked.symbol);
  kernel.library = origin.library;
  kernel.uses_runtime = origin.uses_runtime;
  kernel.source = sources_.of_kernel(asked.symbol);
  kernel.grid = asked.grid;
  kernel.block = asked.block;
  const auto device = std::ranges::find(all<trace::Device>(), asked.device, &trace::Device::id);
  if (device != all<trace::Device>().end()) kernel.device = *device;

  // Two modules may use one name. A launch's registers are rounded up to 16 at least.
  const auto distance = [&launch](const auto& entry) {
    return std::abs(entry.second.kernel.registers - launch.registers);
  };
  if (const auto [first, end] = code_.equal_range(kernel.symbol); first != end) {
    const trace::Code& code = std::ranges::min_element(first, end, {}, distance)->second;
    kernel.code = code.kernel;
    kernel.code_loaded = code.loaded;
  }

  const auto threads = static_cast<int>(std::min(volume_of(asked.block), 1e9));
  kernel.needs = {threads, launch.registers,
                  launch.static_shared_bytes + asked.dynamic_shared_bytes,
                  kernel.code ? kernel.code->barriers : 0};
  if (launch.registers == 0 && kernel.code)
    kernel.needs = findings::block_of(*kernel.code, threads, asked.dynamic_shared_bytes);
  return kernel;
}

std::string Profile::symbol(std::uint32_t id) const { return value_or_empty(symbols_, id); }

std::string Profile::name_of(std::uint32_t launch) const {
  const auto found = kernels_.find(launch);
  return found != kernels_.end() ? found->second.name() : "";
}

void Profile::add_up_kernels() {
  const auto counters = counters_by_configuration(process_);
  for (const auto& launch : all<trace::Launch>()) {
    KernelProfile& kernel = kernels_[launch.id] = describe(launch);
    if (counters.contains(launch.configuration))
      kernel.counters = counters.at(launch.configuration);
  }
  // On each device, the kernel that ends last so far.
  struct Leader {
    KernelProfile* kernel = nullptr;
    Nanoseconds end = 0;
  };
  std::map<int, Leader> leaders;
  Coverage main_kernels;
  for (const Operation& operation : all<Operation>()) {
    if (operation.type != Operation::Type::kernel) continue;
    const bool is_main = is_in_main_part(operation.correlation);
    if (is_main) main_kernel_seconds_ += main_kernels.add(operation.start, operation.end());
    const auto found = kernels_.find(operation.launch);
    if (found == kernels_.end()) continue;
    KernelProfile& kernel = found->second;
    Leader& leader = leaders[operation.device];
    const Nanoseconds shared =
        std::clamp<Nanoseconds>(leader.end - operation.start, 0, operation.duration);
    ++kernel.launches;
    kernel.is_set_up &= !is_main;
    kernel.footprint = footprint_at(operation.correlation).bytes;
    kernel.seconds += trace::to_seconds(operation.duration);
    kernel.seconds_alone += trace::to_seconds(operation.duration - shared);
    if (leader.kernel != nullptr) leader.kernel->seconds_alone -= trace::to_seconds(shared);
    if (operation.end() > leader.end) leader = {&kernel, operation.end()};
  }
  std::erase_if(kernels_, [](const auto& entry) { return entry.second.launches == 0; });
  for (auto& [id, kernel] : kernels_) kernel.seconds_alone = std::max(0.0, kernel.seconds_alone);
}

void Profile::find_stalls() {
  struct Change {
    int loading = 0;
    int tracing = 0;
  };
  std::map<Nanoseconds, Change> changes;
  for (const auto& replay : all<trace::Replay>()) {
    ++changes[replay.start].tracing;
    --changes[replay.start + replay.duration].tracing;
  }
  for (const auto& stall : all<trace::Stall>()) {
    if (stall.cause == trace::Stall::Cause::starting) continue;
    const auto depth =
        stall.cause == trace::Stall::Cause::tracing ? &Change::tracing : &Change::loading;
    ++(changes[stall.start].*depth);
    --(changes[stall.start + stall.duration].*depth);
  }
  // A library does much else before it loads a module, which CUPTI does not time. So where a
  // timing waits for its first kernel, all of that up to the last module counts.
  std::set<Nanoseconds> modules;
  for (const auto& module : all<trace::Module>()) modules.insert(module.time);
  for (const TimedWork& work : timed_work_) {
    const auto after = modules.lower_bound(work.idle_until);
    if (after == modules.begin() || *std::prev(after) <= work.idle_since) continue;
    ++changes[work.idle_since].loading;
    --changes[*std::prev(after)].loading;
  }
  Change open;
  Nanoseconds since = 0;
  for (const auto& [time, change] : changes) {
    if (open.loading > 0 && open.tracing == 0) stalls_[time] = since;
    if (open.tracing > 0) tracing_[time] = since;
    open = {open.loading + change.loading, open.tracing + change.tracing};
    since = time;
  }
}

double Profile::stalled(Nanoseconds start, Nanoseconds end) const {
  return trace::to_seconds(overlap(stalls_, start, end));
}

double Profile::untraced_seconds(Nanoseconds start, Nanoseconds end) const {
  return trace::to_seconds(end - start - (start < end ? overlap(tracing_, start, end) : 0));
}

}  // namespace cliffless::explain
