// Programmatic dependent launch: on Hopper a kernel may start while the one before it in the stream
// is ending, which hides most of the cost of a launch. A kernel launched with Grid::overlaps calls
// one of these before it touches global memory.
#pragma once

#include <cuda_runtime.h>

#include "device/ptx/hopper.cuh"

namespace cliffless::cuda::ptx {

/// The next kernel starts only when this one has ended.
__device__ inline void wait_and_hold_later_kernels() {
  CLIFFLESS_HOPPER_ASM("griddepcontrol.wait;" :: : "memory");
}

__device__ inline void wait_for_earlier_kernels() {
  wait_and_hold_later_kernels();
  CLIFFLESS_HOPPER_ASM("griddepcontrol.launch_dependents;");
}

}  // namespace cliffless::cuda::ptx
