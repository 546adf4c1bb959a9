#include "api/transpose_problem.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "api/operands.hpp"
#include "api/view_checks.hpp"
#include "support/fail.hpp"

namespace cliffless::api {

std::optional<TransposeProblem> make_transpose_problem(const cliffless_view& in,
                                                       const cliffless_view& out) {
  check_shape(in, "in");
  check_shape(out, "out");
  if (in.cols != out.rows) refuse("in.cols is {}, but out.rows is {}", in.cols, out.rows);
  if (in.rows != out.cols) refuse("in.rows is {}, but out.cols is {}", in.rows, out.cols);
  check_input_fits(in, "in", out, "out");
  if (is_empty(out)) return std::nullopt;
  check_data(in, "in");
  check_data(out, "out");
  check_distinct(out, "out");

  TransposeProblem problem{.element_bytes = size_of(static_cast<Type>(out.type)),
                           .length = out.rows,
                           .lines = out.cols,
                           .in = operand_of(cliffless_transposed(in), "in"),
                           .out = operand_of(out, "out")};
  Operand& from = problem.in;
  Operand& to = problem.out;
  problem.batch = merge_batch({{&in, &from}, {&out, &to}});
  problem.in_place = from.data == to.data && from.indirect == to.indirect && out.rows == out.cols &&
                     from.row_stride == to.col_stride && from.col_stride == to.row_stride &&
                     std::ranges::equal(from.batch_stride, to.batch_stride);
  if (!problem.in_place) check_surely_apart(in, "in", out, "out");

  if (out.rows == 1 || (out.cols > 1 && std::abs(to.col_stride) < std::abs(to.row_stride))) {
    std::swap(problem.length, problem.lines);
    for (Operand* operand : {&from, &to}) std::swap(operand->row_stride, operand->col_stride);
  }
  return problem;
}

}  // namespace cliffless::api
