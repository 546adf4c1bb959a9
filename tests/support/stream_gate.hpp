#pragma once

#include <chrono>
#include <future>

#include "support/cuda.hpp"

namespace cliffless::test {

/// Holds up a stream for as long as it lives. Patience turns a deadlock into a failure.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) : stream_(stream) {
    const auto wait = [](void* opened) {
      constexpr std::chrono::seconds patience(10);
      static_cast<std::future<void>*>(opened)->wait_for(patience);
    };
    must(cudaLaunchHostFunc(stream, wait, &opened_));
  }

  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  ~Gate() {
    open_.set_value();
    cudaStreamSynchronize(stream_);
  }

 private:
  cudaStream_t stream_;
  std::promise<void> open_;
  std::future<void> opened_ = open_.get_future();
};

}  // namespace cliffless::test
