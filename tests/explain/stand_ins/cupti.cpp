// Just enough of CUPTI for the collector to start, on a machine that denies counters.
#include <cupti.h>
#include <cupti_profiler_target.h>

#include <atomic>
#include <cstring>
#include <ctime>

namespace {

CUpti_CallbackFunc callback = nullptr;
CUpti_BuffersCallbackRequestFunc request = nullptr;
CUpti_BuffersCallbackCompleteFunc complete = nullptr;
std::atomic<bool> has_kernel = false;

}  // namespace

/// Creates a context, and runs a kernel whose record only a forced flush will deliver.
extern "C" void use_the_gpu() {
  const CUpti_ResourceData context{};
  callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &context);
  has_kernel = true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc given, void*) {
  callback = given;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  request = lend;
  complete = take;
  return CUPTI_SUCCESS;
}

/// As under WSL, where it is not the time of day.
CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  *timestamp = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (flag != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || !has_kernel.exchange(false)) return CUPTI_SUCCESS;
  CUpti_ActivityKernel9 kernel{};
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  kernel.name = "lonely";
  uint64_t now = 0;
  cuptiGetTimestamp(&now);
  kernel.end = now;
  kernel.start = kernel.end - 100'000;
  kernel.gridX = kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
  kernel.blockX = 256;

  uint8_t* buffer = nullptr;
  size_t bytes = 0;
  size_t records = 0;
  request(&buffer, &bytes, &records);
  std::memcpy(buffer, &kernel, sizeof kernel);
  complete(nullptr, 0, buffer, bytes, sizeof kernel);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params*) {
  return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, uint32_t, const char**) {
  return CUPTI_ERROR_INVALID_PARAMETER;
}
CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t*) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult, const char**) { return CUPTI_SUCCESS; }
CUptiResult cuptiGetLastError() { return CUPTI_SUCCESS; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
