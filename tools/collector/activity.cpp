#include "collector/activity.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "collector/libraries.hpp"
#include "collector/log.hpp"

namespace cliffless::collector {
namespace {

using trace::Operation;
using trace::Stall;

/// CUPTI holds back a buffer while any work in it is unfinished, so they are small.
constexpr std::size_t buffer_bytes = 256 << 10;

/// Later versions of a record only add fields, so these serve for every CUPTI that we meet.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using FaultRecord = CUpti_ActivityUnifiedMemoryCounter2;

/// What CUPTI's clock showed when ours showed 0. Which clock it reads depends on the system.
trace::Nanoseconds cupti_epoch = 0;

trace::Nanoseconds time_of(std::uint64_t timestamp) {
  return static_cast<trace::Nanoseconds>(timestamp) - cupti_epoch;
}

void compare_clocks() {
  trace::Nanoseconds quickest = INT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    std::uint64_t timestamp = 0;
    const trace::Nanoseconds before = log().now();
    CLIFFLESS_MUST(cuptiGetTimestamp, &timestamp);
    const trace::Nanoseconds took = log().now() - before;
    if (took >= quickest) continue;
    quickest = took;
    cupti_epoch = static_cast<trace::Nanoseconds>(timestamp) - (before + took / 2);
  }
}

template <class Record>
bool is_finished(const Record& record) {
  return record.start != 0 && record.end >= record.start;
}

template <class Record>
void add_operation(const Record& record, Operation operation) {
  operation.correlation = record.correlationId;
  operation.stream = record.streamId;
  operation.device = record.deviceId;
  operation.is_in_graph = record.graphId != 0;
  if (!is_finished(record)) return log().add(trace::Untimed{operation});
  operation.start = time_of(record.start);
  operation.duration = record.end - record.start;
  log().add(operation);
}

std::uint32_t id_of_launch(const KernelRecord& kernel) {
  const auto dimensions = [](std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    return trace::Dimensions{x, y, z};
  };
  const trace::Configuration configuration{log().id_of_symbol(kernel.name), kernel.deviceId,
                                           dimensions(kernel.gridX, kernel.gridY, kernel.gridZ),
                                           dimensions(kernel.blockX, kernel.blockY, kernel.blockZ),
                                           kernel.dynamicSharedMemory};
  const int registers = kernel.registersPerThread;  // two modules may use one name
  static std::mutex mutex;
  static auto& ids = *new std::map<std::pair<trace::Configuration, int>, std::uint32_t>();
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = ids.try_emplace({configuration, registers}, ids.size());
  if (is_new)
    log().add(trace::Launch{entry->second, configuration, registers, kernel.staticSharedMemory});
  return entry->second;
}

void add(const KernelRecord& kernel) { add_operation(kernel, {.launch = id_of_launch(kernel)}); }

void add(const CopyRecord& copy) {
  Operation operation{.bytes = static_cast<std::int64_t>(copy.bytes)};
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: operation.type = Operation::Type::upload; break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: operation.type = Operation::Type::download; break;
    default: operation.type = Operation::Type::device_copy;
  }
  operation.is_pageable = copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                          copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
  add_operation(copy, operation);
}

void add(const CUpti_ActivityMemcpyPtoP4& copy) {
  add_operation(
      copy, {.bytes = static_cast<std::int64_t>(copy.bytes), .type = Operation::Type::device_copy});
}

void add(const CUpti_ActivityMemset4& fill) {
  add_operation(fill,
                {.bytes = static_cast<std::int64_t>(fill.bytes), .type = Operation::Type::fill});
}

template <class Record>
void add_stall(const Record& record, Stall::Cause cause) {
  if (!is_finished(record)) return;
  log().add(Stall{time_of(record.start), static_cast<trace::Nanoseconds>(record.end - record.start),
                  cause});
}

void add(const CUpti_ActivityOverhead3& overhead) {
  switch (overhead.overheadKind) {
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return add_stall(overhead, Stall::Cause::loading);
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION:
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE: return add_stall(overhead, Stall::Cause::tracing);
    default: return;
  }
}

void add(const CUpti_ActivityJit2& jit) {
  const bool is_cached = jit.jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD;
  add_stall(jit, is_cached ? Stall::Cause::cached_compilation : Stall::Cause::compiling);
}

void add(const FaultRecord& faults) {
  if (!is_finished(faults)) return;
  log().add(trace::PageFaults{time_of(faults.start),
                              static_cast<trace::Nanoseconds>(faults.end - faults.start),
                              static_cast<std::int64_t>(faults.value)});
}

template <class Record>
void add_as(const CUpti_Activity* record) {
  add(*reinterpret_cast<const Record*>(record));
}

void add_any(const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return add_as<KernelRecord>(record);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return add_as<CopyRecord>(record);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return add_as<CUpti_ActivityMemcpyPtoP4>(record);
    case CUPTI_ACTIVITY_KIND_MEMSET: return add_as<CUpti_ActivityMemset4>(record);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return add_as<CUpti_ActivityOverhead3>(record);
    case CUPTI_ACTIVITY_KIND_JIT: return add_as<CUpti_ActivityJit2>(record);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return add_as<FaultRecord>(record);
    default: return;
  }
}

void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *bytes = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;  // as many as fit
}

void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                 std::size_t /*capacity*/, std::size_t bytes) {
  guarded("Some records were lost", [&] {
    CUpti_Activity* record = nullptr;
    while (CLIFFLESS_CUPTI(cuptiActivityGetNextRecord)(buffer, bytes, &record) == CUPTI_SUCCESS)
      add_any(record);
    std::size_t dropped = 0;
    CLIFFLESS_CUPTI(cuptiActivityGetNumDroppedRecords)(context, stream, &dropped);
    if (dropped > 0) log().note("CUPTI dropped some records, so the totals are too low.");
  });
  std::free(buffer);
}

}  // namespace

void start_activity() {
  compare_clocks();
  CLIFFLESS_MUST(cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
  // Plain KERNEL would keep kernels from overlapping.
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD,
        CUPTI_ACTIVITY_KIND_JIT})
    CLIFFLESS_MUST(cuptiActivityEnable, kind);
}

void start_page_faults() {
  CUpti_ActivityUnifiedMemoryCounterConfig config{
      .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
      .kind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
      .deviceId = 0,
      .enable = 1};
  CLIFFLESS_MUST(cuptiActivityConfigureUnifiedMemoryCounter, &config, 1);
  CLIFFLESS_MUST(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void flush_activity(bool is_last) {
  CLIFFLESS_MUST(cuptiActivityFlushAll, is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

}  // namespace cliffless::collector
