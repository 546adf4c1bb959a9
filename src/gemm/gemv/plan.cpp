#include "gemm/gemv/plan.hpp"

#include <fmt/format.h>

#include "device/copy/block_tile_layout.hpp"

namespace cliffless::plan {

GemmProblem problem_for(const GemvPlan& plan, const GemmProblem& given) {
  GemmProblem problem = plan.transposed ? transposed(given) : given;
  if (plan.rows == Rows::four_in_vectors) {
    problem.a.col_stride = problem.b.row_stride = vector_bytes / size_of(problem.type);
    problem.k /= problem.a.col_stride;
  }
  return problem;
}

std::string describe(const GemvPlan& plan) {
  return fmt::format("a block has {} threads with {} rows each by {} along k{}; split-K: {}",
                     plan.row_threads, count_of(plan.rows), plan.k_threads,
                     plan.rows == Rows::four_in_vectors ? ", in vectors" : "", plan.k_splits);
}

}  // namespace cliffless::plan
