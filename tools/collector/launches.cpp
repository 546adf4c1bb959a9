#include "collector/launches.hpp"

#include <dlfcn.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <unordered_map>
#include <utility>

#include "collector/caller.hpp"
#include "collector/counters.hpp"
#include "collector/log.hpp"
#include "dropin/watch.hpp"
#include "trace/settings.hpp"

namespace cliffless::collector {
namespace {

constexpr int most_failures = 10'000;
constexpr std::size_t most_replays = 100;
constexpr int most_replays_of_a_kernel = 8;

/// It has no destructor, since launches also come from exit handlers.
struct ThreadState {
  trace::Nanoseconds launch_start;  ///< 0 outside a launch
  bool is_in_runtime;
  bool driver_has_refused;
  std::array<char, 256> drivers_words;
  CounterSession* session;
  trace::Replay replay;
};

thread_local ThreadState state{};

struct Known {
  std::mutex mutex;
  std::unordered_map<std::uint32_t, std::string_view> libraries;  ///< by symbol
  std::set<trace::Configuration> replayed;
  std::unordered_map<std::uint32_t, int> replays;  ///< by symbol
  /// A replay keeps other threads from launching, or their kernels would be counted in its place.
  std::shared_mutex device;
};

Known& known = *new Known();
std::atomic<int> open_captures = 0;
std::atomic<bool> counters_have_failed = false;

bool wants_counters() {
  static const char* const given = std::getenv(trace::counters_variable);
  static const bool wants = given != nullptr && *given == '1';
  return wants;
}

int result_of(const CUpti_CallbackData& call) {
  return *static_cast<const int*>(call.functionReturnValue);
}

std::uint32_t device_of(CUcontext context) {
  std::uint32_t device = 0;
  if (context != nullptr) CLIFFLESS_CUPTI(cuptiGetDeviceId)(context, &device);
  return device;
}

std::string_view library_of(std::uint32_t symbol) {
  const std::scoped_lock lock(known.mutex);
  const auto [entry, is_new] = known.libraries.try_emplace(symbol);
  if (is_new) {
    const OwnWork ours;
    entry->second = calling_library();
    log().add(trace::Origin{symbol, std::string(entry->second), state.is_in_runtime});
  }
  return entry->second;
}

void add_library_launch(trace::Correlation correlation) {
  static const auto watched_call = [] {
    void* function = dlsym(RTLD_DEFAULT, dropin::watched_call_symbol);
    dlerror();
    return reinterpret_cast<decltype(&cliffless_watched_call)>(function);
  }();
  if (dropin::WatchedCall* call = watched_call != nullptr ? watched_call() : nullptr)
    log().add(trace::LibraryLaunch{correlation, call->kind, call->launches++ == 0});
}

void add_failure(const CUpti_CallbackData& call, trace::Configuration configuration,
                 bool has_dimensions) {
  static std::atomic<int> failures = 0;
  if (failures >= most_failures)
    return log().note("Only the first 10,000 failed launches are counted.");
  ++failures;
  const char* name = nullptr;
  CLIFFLESS_DRIVER(cuGetErrorName)(static_cast<CUresult>(result_of(call)), &name);
  configuration.device = device_of(call.context);
  log().add(trace::FailedLaunch{call.correlationId, configuration, has_dimensions, result_of(call),
                                name != nullptr ? name : "", state.drivers_words.data()});
}

/// The first launch in each configuration, which is most often a warm-up.
bool claim_replay(const trace::Configuration& configuration, std::string_view library) {
  // A replay waits for the device, which would spoil a capture.
  if (counters_have_failed || open_captures > 0) return false;
  // A collective waits for its peers, and a lone thread often for the host: neither would end.
  constexpr trace::Dimensions one = {1, 1, 1};
  const bool is_lone_thread = configuration.grid == one && configuration.block == one;
  if (is_lone_thread || library == "NCCL" || library == "NVSHMEM") return false;
  const std::scoped_lock lock(known.mutex);
  if (known.replayed.contains(configuration)) return false;
  int& replays = known.replays[configuration.symbol];
  if (known.replayed.size() >= most_replays || replays >= most_replays_of_a_kernel) {
    log().note("Counters were read for 100 configurations at most, and 8 of any one kernel.");
    return false;
  }
  ++replays;
  return known.replayed.insert(configuration).second;
}

void give_up_counters(const std::exception& error) {
  counters_have_failed = true;
  log().note(why_no_counters(error));
}

void begin_counting(const CUpti_CallbackData& call, trace::Configuration configuration,
                    std::string_view library) {
  configuration.device = device_of(call.context);
  if (!claim_replay(configuration, library)) return known.device.lock_shared();
  known.device.lock();
  const OwnWork ours;
  state.replay = {call.correlationId, configuration, log().now(), 0};
  try {
    state.session = new CounterSession(call.context, configuration.device);
  } catch (const std::exception& error) {
    give_up_counters(error);
    known.device.unlock();
    known.device.lock_shared();
  }
}

void end_counting(bool has_launched) {
  if (state.session == nullptr) return known.device.unlock_shared();
  const std::unique_lock lock(known.device, std::adopt_lock);
  guarded("Some kernels have no counters", [has_launched] {
    const std::unique_ptr<CounterSession> session(std::exchange(state.session, nullptr));
    if (!has_launched) return;
    for (const auto& [metric, value] : session->finish())
      log().add(trace::Count{state.replay.correlation, metric, value});
  });
  state.replay.duration = log().now() - state.replay.start;
  log().add(state.replay);
}

/// The driver's parameters have the same names in all its ways to launch.
template <class Parameters>
void on_driver_launch(const CUpti_CallbackData& call, const Parameters& given) {
  const auto configuration = [&] {
    return trace::Configuration{log().id_of_symbol(call.symbolName),
                                0,
                                {given.gridDimX, given.gridDimY, given.gridDimZ},
                                {given.blockDimX, given.blockDimY, given.blockDimZ},
                                given.sharedMemBytes};
  };
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (!state.is_in_runtime) state.launch_start = log().now();
    state.drivers_words[0] = '\0';
    const trace::Configuration asked = configuration();
    const std::string_view library = library_of(asked.symbol);
    add_library_launch(call.correlationId);
    if (wants_counters()) begin_counting(call, asked, library);
    return;
  }
  state.launch_start = 0;
  state.driver_has_refused = result_of(call) != CUDA_SUCCESS;
  if (wants_counters()) end_counting(!state.driver_has_refused);
  if (state.driver_has_refused) add_failure(call, configuration(), true);
}

}  // namespace

void on_launch(const CUpti_CallbackData& call) {
  // The parameters of the others start with these.
  on_driver_launch(call,
                   *static_cast<const cuLaunchCooperativeKernel_params*>(call.functionParams));
}

void on_extended_launch(const CUpti_CallbackData& call) {
  const auto* given = static_cast<const cuLaunchKernelEx_params*>(call.functionParams)->config;
  if (given != nullptr) on_driver_launch(call, *given);
}

void on_runtime_launch(const CUpti_CallbackData& call) {
  state.is_in_runtime = call.callbackSite == CUPTI_API_ENTER;
  state.launch_start = state.is_in_runtime ? log().now() : 0;
  if (state.is_in_runtime) {
    state.driver_has_refused = false;
    state.drivers_words[0] = '\0';
  } else if (result_of(call) != cudaSuccess && !state.driver_has_refused) {
    add_failure(call, {.symbol = log().id_of_symbol(call.symbolName)}, false);
  }
}

void on_capture_begin(const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_EXIT && result_of(call) == CUDA_SUCCESS) ++open_captures;
}

void on_capture_end(const CUpti_CallbackData& call) {
  if (call.callbackSite == CUPTI_API_EXIT && open_captures > 0) --open_captures;
}

void on_new_context(CUcontext context) {
  if (!wants_counters() || counters_have_failed) return;
  try {
    prepare_counters(context, device_of(context));
  } catch (const std::exception& error) {
    give_up_counters(error);
  }
}

void on_code_loaded() {
  if (state.launch_start == 0) return;
  log().add(trace::Stall{state.launch_start, log().now() - state.launch_start,
                         trace::Stall::Cause::loading});
}

void listen_to_driver() {
#if CUDA_VERSION >= 12090
  const auto keep = [](void* /*user*/, CUlogLevel /*level*/, char* message, std::size_t length) {
    auto& words = state.drivers_words;
    // The first message has the reason, and those that follow name the call.
    if (words[0] == '\0')
      words[std::string_view(message, length).copy(words.data(), words.size() - 1)] = '\0';
  };
  try {
    CUlogsCallbackHandle handle = nullptr;
    CLIFFLESS_DRIVER(cuLogsRegisterCallback)(keep, nullptr, &handle);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): an older driver
  }
#endif
}

}  // namespace cliffless::collector
