// Where finished sums go: to scratch memory under split-K, and otherwise to c.
#pragma once

#include "device/element.cuh"
#include "device/epilogue.cuh"
#include "gemm/problem.hpp"

namespace cliffless::cuda {

/// One split's sums for one matrix of c (gemm/split_k/launch.hpp). Strides are in bytes.
struct PartialSums {
  GlobalAddress origin;
  int row_stride, col_stride;
};

/// With `transposed`, the problem is the transpose of the one whose splits will be added.
template <class T>
__device__ inline PartialSums partial_sums_of(const GemmProblem& problem, void* scratch,
                                              unsigned matrix, unsigned k_split, bool transposed) {
  constexpr int bytes = sizeof(Accumulator<T>);
  const auto m = static_cast<int>(problem.m);
  const auto n = static_cast<int>(problem.n);
  return {global_address(scratch) + (k_split * problem.batch.total + matrix) * m * n * bytes,
          transposed ? n * bytes : bytes, transposed ? bytes : m * bytes};
}

/// Updates `count` elements of c that are `step` bytes apart. All are loaded before any is stored,
/// or each load would wait for the one before it.
template <class T, int most>
__device__ inline void update_c(const GemmProblem& problem, GlobalAddress first, std::int64_t step,
                                int count, const Accumulator<T> (&sums)[most]) {
  const Epilogue<T> epilogue(problem);
  T old[most] = {};
#pragma unroll
  for (int i = 0; i < most; ++i) {
    if (!epilogue.overwrites_c() && i < count) old[i] = element_at<T>(first + i * step);
  }
#pragma unroll
  for (int i = 0; i < most; ++i) {
    const Accumulator<T> scaled = epilogue.scale(sums[i]);
    const Accumulator<T> value = epilogue.overwrites_c() ? scaled : epilogue.add_c(scaled, old[i]);
    if (i < count) element_at<T>(first + i * step) = epilogue.output(value);
  }
}

template <class T>
__device__ inline GlobalAddress address_of(const Operand& operand, const Batch& batch,
                                           unsigned matrix) {
  return global_address(matrix_address(operand, batch, matrix, sizeof(T)));
}

}  // namespace cliffless::cuda
