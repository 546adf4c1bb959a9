#pragma once

#include "core/cuda/driver.hpp"

namespace cliffless::cuda {

/// While any thread captures a graph, CUDA takes an allocation or a wait for a mistake, and ends
/// that capture. Ours concern no captured stream, so this thread says so while the object lives.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver().exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver().exchange_capture_mode(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace cliffless::cuda
