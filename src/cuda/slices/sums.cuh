// Where finished sums go.
#pragma once

#include "cuda/tiles/element.cuh"
#include "plan/problem.hpp"

namespace cliffless::cuda {

/// One slice's sums for one matrix of c (slices/launch.hpp). Strides are in bytes.
struct PartialSums {
  GlobalAddress origin;
  int row_stride, col_stride;
};

/// With `transposed`, the problem is the transpose of the one whose slices will be added.
template <class T>
__device__ inline PartialSums partial_sums_of(const GemmProblem& problem, void* scratch,
                                              unsigned matrix, unsigned slice, bool transposed) {
  constexpr int bytes = sizeof(Accumulator<T>);
  const auto m = static_cast<int>(problem.m);
  const auto n = static_cast<int>(problem.n);
  return {global_address(scratch) + (slice * problem.batch.total + matrix) * m * n * bytes,
          transposed ? n * bytes : bytes, transposed ? bytes : m * bytes};
}

/// One element of c = alpha·sum + beta·c, for the matrix that starts at `c`.
template <class T>
__device__ inline void update_c(const GemmProblem& problem, GlobalAddress c, std::int64_t row,
                                std::int64_t col, Accumulator<T> sum) {
  T& element =
      element_at<T>(c + (row * problem.c.row_stride + col * problem.c.col_stride) * sizeof(T));
  const auto beta = problem.beta.read<Accumulator<T>>();
  const Accumulator<T> product = problem.alpha.read<Accumulator<T>>() * sum;
  element = static_cast<T>(beta == 0 ? product
                                     : fma(beta, static_cast<Accumulator<T>>(element), product));
}

template <class T>
__device__ inline GlobalAddress address_of(const Operand& operand, const Batch& batch,
                                           unsigned matrix) {
  return global_address(matrix_address(operand, batch, matrix, sizeof(T)));
}

}  // namespace cliffless::cuda
