// `cliffless run --verify`: a call made by us and by cuBLAS, each into a copy of C.
#pragma once

#include <cuda.h>

#include "call.hpp"
#include "call_statistics.hpp"
#include "cliffless/cliffless.h"

namespace cliffless::dropin {

/// Waits for the device, and leaves the program's memory as it is.
Verification verify(const Call& call, const Forward& forward, const cliffless_context* context,
                    CUstream stream);

}  // namespace cliffless::dropin
