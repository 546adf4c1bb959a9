// A ring of buffers in shared memory, which some warps fill and others empty.
#pragma once

#include "device/ptx/barrier.cuh"

namespace cliffless::cuda {

/// Each thread keeps its own. A stage has two barriers.
class RingPlace {
 public:
  __device__ RingPlace(SharedAddress barriers, int stages) : barriers_(barriers), stages_(stages) {}

  /// By one thread, with the arrivals that fill a stage and those that empty it.
  __device__ void initialize(int to_fill, int to_empty) const {
#pragma unroll 1
    for (RingPlace each = *this; each.lap_ == 0; each.advance()) {
      each.filled().initialize(to_fill);
      each.emptied().initialize(to_empty);
    }
  }

  __device__ int index() const { return index_; }
  __device__ ptx::Barrier filled() const { return barrier(2 * index_); }
  __device__ ptx::Barrier emptied() const { return barrier(2 * index_ + 1); }

  /// All stages start empty.
  __device__ void wait_until_empty() const { emptied().wait(lap_ ^ 1); }
  __device__ void wait_until_full() const { filled().wait(lap_); }

  __device__ void advance() {
    if (++index_ < stages_) return;
    index_ = 0;
    lap_ ^= 1;
  }

 private:
  __device__ ptx::Barrier barrier(int number) const {
    return {barriers_ + number * ptx::Barrier::bytes};
  }

  SharedAddress barriers_;
  int stages_;
  int index_ = 0;
  int lap_ = 0;  ///< modulo 2: the barriers' phase
};

}  // namespace cliffless::cuda
