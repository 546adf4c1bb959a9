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
  void wait() const { check(cudaStreamSynchronize(stream_), "finish the work"); }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace cliffless::cuda
