// libcliffless and the CUDA driver. Both are bound at the first call that we might serve, so a
// program that makes none pays nothing.
#pragma once

#include <cuda.h>

#include <string>

#include "cliffless/measure.h"

namespace cliffless::dropin {

struct Libraries {
  std::string failure;  ///< unless it is empty, the rest is not to be used

  decltype(&cliffless_last_error) last_error;
  decltype(&cliffless_context_create) create_context;
  decltype(&cliffless_context_destroy) destroy_context;
  decltype(&cliffless_gemm) gemm;
  decltype(&cliffless_plan_gemm) plan_gemm;
  decltype(&cliffless_transpose) transpose;
  decltype(&cliffless_plan_transpose) plan_transpose;
  decltype(&cliffless_measure) measure;

  decltype(&cuCtxGetId) get_context_id;
  decltype(&cuCtxGetDevice) get_device;
  decltype(&cuStreamIsCapturing) get_capture_status;
  decltype(&cuMemAlloc) allocate;
  decltype(&cuMemFree) free;
  decltype(&cuMemsetD8Async) fill;
  decltype(&cuMemcpyAsync) copy;
  decltype(&cuStreamSynchronize) synchronize;
};

const Libraries& libraries();

}  // namespace cliffless::dropin
