#include "collector/callbacks.hpp"

#include <array>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "collector/activity.hpp"
#include "collector/caller.hpp"
#include "collector/launches.hpp"
#include "collector/libraries.hpp"
#include "collector/log.hpp"

namespace cliffless::collector {
namespace {

bool has_succeeded(const CUpti_CallbackData& call) {
  return call.callbackSite == CUPTI_API_EXIT &&
         *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
}

/// When each event was last recorded.
struct Events {
  struct Mark {
    trace::Nanoseconds time;
    trace::Correlation correlation;
  };
  std::mutex mutex;
  std::unordered_map<CUevent, Mark> marks;
};

Events& events = *new Events();

/// Every function that records an event has it as its first parameter.
void on_event_record(const CUpti_CallbackData& call) {
  if (!has_succeeded(call)) return;
  const std::scoped_lock lock(events.mutex);
  events.marks[*static_cast<const CUevent*>(call.functionParams)] = {log().now(),
                                                                     call.correlationId};
}

void on_event_destroy(const CUpti_CallbackData& call) {
  const std::scoped_lock lock(events.mutex);
  events.marks.erase(*static_cast<const CUevent*>(call.functionParams));
}

void on_elapsed_time(const CUpti_CallbackData& call) {
  if (!has_succeeded(call)) return;
  // A library times things to tune itself. PyTorch does it for the program.
  if (const auto library = calling_library(); !library.empty() && library != "PyTorch") return;
  struct Parameters {
    float* milliseconds;
    CUevent start, stop;
  };
  const auto& asked = *static_cast<const Parameters*>(call.functionParams);
  const std::scoped_lock lock(events.mutex);
  const auto start = events.marks.find(asked.start);
  const auto stop = events.marks.find(asked.stop);
  if (start == events.marks.end() || stop == events.marks.end()) return;
  log().add(trace::Timing{start->second.time, stop->second.time, start->second.correlation,
                          stop->second.correlation, std::llround(*asked.milliseconds * 1e6)});
}

void add_devices() {
  int count = 0;
  CLIFFLESS_DRIVER(cuDeviceGetCount)(&count);
  for (CUdevice device = 0; device < count; ++device) {
    const auto attribute = [device](CUdevice_attribute which) {
      int value = 0;
      CLIFFLESS_DRIVER(cuDeviceGetAttribute)(&value, which, device);
      return value;
    };
    std::array<char, 256> name = {};
    CLIFFLESS_DRIVER(cuDeviceGetName)(name.data(), name.size() - 1, device);
    const double transfers = 2e3 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
    log().add(
        trace::Device{static_cast<std::uint32_t>(device), name.data(),
                      10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                          attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                      attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      transfers * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8});
  }
}

/// The cubin lasts only as long as the callback. A library's are large, and of no use to the rules.
void on_module(const CUpti_ModuleResourceData& module) {
  on_code_loaded();
  const OwnWork ours;
  log().add_module(calling_library().empty() ? std::string_view(module.pCubin, module.cubinSize)
                                             : "");
}

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
    guarded("Page faults cannot be traced here, so managed-faults was not checked",
            start_page_faults);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    static std::once_flag once;
    // An exception must not pass through call_once: with a static C++ runtime, it aborts.
    std::call_once(once, [] {
      guarded("The devices could not be described", add_devices);
      listen_to_driver();
    });
    on_new_context(resource.context);
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    on_module(*static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor));
  }
}

using Handler = void (*)(const CUpti_CallbackData&);

struct Interest {
  std::string_view function;  ///< without suffixes such as _v2 and _ptsz
  Handler handler;
};

constexpr auto interests = std::to_array<Interest>({
    {"cuLaunchKernel", on_launch},
    {"cuLaunchCooperativeKernel", on_launch},
    {"cuLaunchKernelEx", on_extended_launch},
    {"cudaLaunchKernel", on_runtime_launch},
    {"__cudaLaunchKernel", on_runtime_launch},
    {"cudaLaunchKernelExC", on_runtime_launch},
    {"cudaLaunchCooperativeKernel", on_runtime_launch},
    {"cuStreamBeginCapture", on_capture_begin},
    {"cuStreamBeginCaptureToGraph", on_capture_begin},
    {"cuStreamEndCapture", on_capture_end},
    {"cuEventRecord", on_event_record},
    {"cuEventRecordWithFlags", on_event_record},
    {"cuEventDestroy", on_event_destroy},
    {"cuEventElapsedTime", on_elapsed_time},
});

/// By callback id. They are found by name, so that a CUPTI newer than our headers is covered too.
using Handlers = std::array<Handler, 2048>;
Handlers driver_handlers;
Handlers runtime_handlers;

void enable(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain, Handlers& handlers) {
  for (CUpti_CallbackId id = 1; id < handlers.size(); ++id) {
    const char* found = nullptr;
    if (CLIFFLESS_CUPTI(cuptiGetCallbackName)(domain, id, &found) != CUPTI_SUCCESS) continue;
    const std::string_view name = found != nullptr ? found : "";
    for (const Interest& interest : interests) {
      if (name.substr(0, name.find('_', 2)) != interest.function) continue;
      handlers[id] = interest.handler;
      CLIFFLESS_MUST(cuptiEnableCallback, 1, subscriber, domain, id);
    }
  }
  CLIFFLESS_CUPTI(cuptiGetLastError)();  // of the ids past its last
}

void dispatch(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  guarded("Some calls were not recorded", [&] {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
      return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    const Handlers& handlers =
        domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_handlers : runtime_handlers;
    handlers.at(id)(*static_cast<const CUpti_CallbackData*>(data));
  });
}

}  // namespace

void start_callbacks() {
  CUpti_SubscriberHandle subscriber = nullptr;
  CLIFFLESS_MUST(cuptiSubscribe, &subscriber, dispatch, nullptr);
  enable(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, driver_handlers);
  enable(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_handlers);
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_MODULE_LOADED})
    CLIFFLESS_MUST(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
}

}  // namespace cliffless::collector
