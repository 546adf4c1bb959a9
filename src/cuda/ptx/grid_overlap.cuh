// On Hopper a kernel may start while the one before it in the stream is ending, which hides most of
// the cost of a launch. A kernel launched with Grid::overlaps calls this before it touches global
// memory.
#pragma once

#include <cuda_runtime.h>

namespace cliffless::cuda::ptx {

__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace cliffless::cuda::ptx
