#include "plan/problem.hpp"

#include <fmt/format.h>

#include <utility>

namespace cliffless {

Reach reach_of(const Operand& operand, std::int64_t rows, std::int64_t cols, const Batch& batch) {
  Reach reach;
  reach.extend(rows, operand.row_stride);
  reach.extend(cols, operand.col_stride);
  for (int d = 0; d < batch.dims && !operand.indirect; ++d) {
    reach.extend(batch.count[d], operand.batch_stride[d]);
  }
  return reach;
}

GemmProblem transposed(const GemmProblem& problem) {
  GemmProblem result = problem;
  std::swap(result.m, result.n);
  std::swap(result.a, result.b);
  result.swapped = !problem.swapped;
  for (Operand* operand : {&result.a, &result.b, &result.c}) {
    std::swap(operand->row_stride, operand->col_stride);
  }
  return result;
}

BlasLayout blas_layout(const Operand& operand, std::int64_t rows, std::int64_t cols) {
  if ((rows == 1 || operand.row_stride == 1) && (cols == 1 || operand.col_stride >= rows)) {
    return {.valid = true, .transposed = false, .ld = cols == 1 ? rows : operand.col_stride};
  }
  if ((cols == 1 || operand.col_stride == 1) && (rows == 1 || operand.row_stride >= cols)) {
    return {.valid = true, .transposed = true, .ld = rows == 1 ? cols : operand.row_stride};
  }
  return {};
}

std::string describe(const GemmProblem& problem) {
  return fmt::format("{} m={} n={} k={} batch={}", name_of(problem.type), problem.m, problem.n,
                     problem.k, problem.batch.total);
}

}  // namespace cliffless
