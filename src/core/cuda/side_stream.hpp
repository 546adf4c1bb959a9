#pragma once

#include "core/cuda/check.hpp"

namespace cliffless::cuda {

/// A stream of our own. Its work has ended when it is destroyed, so memory that the work uses may
/// be released then, also after an error.
class SideStream {
 public:
  SideStream() {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] cudaStream_t get() const { return stream_; }
  /// What is queued here from now on runs after what has been queued there so far.
  void follow(const SideStream& other) const {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    cudaError_t error = cudaEventRecord(event, other.stream_);
    if (error == cudaSuccess) error = cudaStreamWaitEvent(stream_, event);
    cudaEventDestroy(event);
    check(error, "order two streams");
  }
  void wait() const { check(cudaStreamSynchronize(stream_), "finish the work"); }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace cliffless::cuda
