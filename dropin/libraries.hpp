// libcliffless and the CUDA driver. Both are bound at the first call that we might serve, so a
// program that makes none pays nothing.
#pragma once

#include <cuda.h>

#include <string>

#include "cliffless/linalg.h"
#include "cliffless/measure.h"
#include "cliffless/tune.h"

namespace cliffless::dropin {

struct Libraries {
  std::string failure;  ///< unless it is empty, the rest is not to be used

  decltype(&cliffless_last_error) last_error;
  decltype(&cliffless_context_create) create_context;
  decltype(&cliffless_context_destroy) destroy_context;
  decltype(&cliffless_gemm) gemm;
  decltype(&cliffless_compare_gemm) compare_gemm;
  decltype(&cliffless_transpose) transpose;
  decltype(&cliffless_plan_transpose) plan_transpose;
  decltype(&cliffless_linalg) linalg;
  decltype(&cliffless_plan_linalg) plan_linalg;
  decltype(&cliffless_measure) measure;
  decltype(&cliffless_describe_profile) describe_profile;

  decltype(&cuCtxGetId) get_context_id;
  decltype(&cuCtxGetDevice) get_device;
  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  decltype(&cuDevicePrimaryCtxGetState) get_primary_state;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary;
  decltype(&cuDevicePrimaryCtxRelease) release_primary;
  decltype(&cuDeviceTotalMem) get_total_memory;
  decltype(&cuMemGetInfo) get_memory_info;
  CUresult (*get_capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t* id, CUgraph*,
                               const CUgraphNode** dependencies, std::size_t* count);
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  decltype(&cuUserObjectCreate) create_user_object;
  decltype(&cuUserObjectRelease) release_user_object;
  decltype(&cuGraphRetainUserObject) retain_user_object;
  decltype(&cuMemGetAllocationGranularity) get_page_size;
  decltype(&cuMemAddressReserve) reserve_addresses;
  decltype(&cuMemAddressFree) free_addresses;
  decltype(&cuMemCreate) create_memory;
  decltype(&cuMemRelease) release_memory;
  decltype(&cuMemMap) map;
  decltype(&cuMemUnmap) unmap;
  decltype(&cuMemSetAccess) set_access;
  decltype(&cuMemAlloc) allocate;
  decltype(&cuMemFree) free;
  decltype(&cuMemsetD8Async) fill;
  decltype(&cuMemcpyAsync) copy;
  decltype(&cuStreamSynchronize) synchronize;
};

const Libraries& libraries();

}  // namespace cliffless::dropin
