#include "explain/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "binary/names.hpp"

namespace cliffless::explain {
namespace {

using trace::Nanoseconds;
using trace::Operation;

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

Profile::Profile(trace::Process process) : process_(std::move(process)) {
  for (const auto& symbol : all<trace::Symbol>()) symbols_[symbol.id] = symbol.text;
  for (const auto& origin : all<trace::Origin>()) origins_[origin.symbol] = origin;
  for (const auto& code : all<trace::Code>()) code_.emplace(code.kernel.symbol, code);
  add_up_kernels();
  find_stalls();
  timed_work_ = find_timed_work(process_);
}

KernelProfile Profile::describe(const trace::Launch& launch) const {
  const trace::Configuration& asked = launch.configuration;
  KernelProfile kernel;
  kernel.symbol = value_or_empty(symbols_, asked.symbol);
  const trace::Origin origin = value_or_empty(origins_, asked.symbol);
  kernel.library = origin.library;
  kernel.uses_runtime = origin.uses_runtime;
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
  for (const Operation& operation : all<Operation>()) {
    const auto found = kernels_.find(operation.launch);
    if (operation.type != Operation::Type::kernel || found == kernels_.end()) continue;
    KernelProfile& kernel = found->second;
    Leader& leader = leaders[operation.device];
    const Nanoseconds shared =
        std::clamp<Nanoseconds>(leader.end - operation.start, 0, operation.duration);
    ++kernel.launches;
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
  for (const auto& stall : all<trace::Stall>()) {
    const auto depth =
        stall.cause == trace::Stall::Cause::tracing ? &Change::tracing : &Change::loading;
    ++(changes[stall.start].*depth);
    --(changes[stall.start + stall.duration].*depth);
  }
  Change open;
  Nanoseconds since = 0;
  for (const auto& [time, change] : changes) {
    if (open.loading > 0 && open.tracing == 0) stalls_[time] = since;
    open = {open.loading + change.loading, open.tracing + change.tracing};
    since = time;
  }
}

double Profile::stalled(Nanoseconds start, Nanoseconds end) const {
  Nanoseconds sum = 0;
  for (auto stall = stalls_.upper_bound(start); stall != stalls_.end() && stall->second < end;
       ++stall)
    sum += std::min(stall->first, end) - std::max(stall->second, start);
  return trace::to_seconds(sum);
}

}  // namespace cliffless::explain
