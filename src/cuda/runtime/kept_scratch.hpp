// Scratch memory that stays with a stream. To give it back to the pool after each call would put
// about a microsecond between that call's kernels and the next one's.
#pragma once

#include <atomic>

#include "cuda/runtime/device.hpp"

namespace cliffless::cuda {

/// It has plan::cublas_workspace_bytes, and is never freed: that would need a wait for its stream.
struct KeptScratch {
  void* data = nullptr;
  std::atomic<bool> is_taken = false;  ///< by a call that is still queueing its work
};

/// Null if the stream is being captured, another call has it, or it is not among the first few
/// streams to ask. Whoever gets it clears `is_taken`.
KeptScratch* take_kept_scratch(const Device& device, cudaStream_t stream);

}  // namespace cliffless::cuda
