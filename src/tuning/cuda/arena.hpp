// Device memory in which one operand finds a new place for each call, and so misses the cache.
#pragma once

#include "core/device.hpp"
#include "gemm/problem.hpp"
#include "measure/probe.hpp"

namespace cliffless::cuda {

class Arena {
 public:
  Arena(measuring::Probe& probe, cudaStream_t stream, std::size_t bytes);

  /// Grows if the operand needs it, and shrinks again for the next.
  void prepare(const Operand& operand, std::int64_t rows, std::int64_t cols,
               const GemmProblem& problem);

  /// Numbers of any type.
  [[nodiscard]] const char* data() const { return data_.get(); }

  /// For the operand's `data`.
  const void* next_place();

 private:
  void resize_for(std::size_t bytes);

  measuring::Probe& probe_;
  cudaStream_t stream_;
  measuring::Memory data_{nullptr, nullptr};
  measuring::Memory pointers_{nullptr, nullptr};
  std::size_t usual_bytes_;
  std::size_t bytes_ = 0, pointer_bytes_ = 0;

  // The places are `step_` bytes apart, in the data or in the array of pointers to it.
  const char* first_ = nullptr;
  std::size_t step_ = 0, places_ = 0, place_ = 0;
};

}  // namespace cliffless::cuda
