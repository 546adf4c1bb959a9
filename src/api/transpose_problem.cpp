#include "api/transpose_problem.hpp"

#include <algorithm>
#include <utility>

#include "api/operands.hpp"
#include "api/view_checks.hpp"
#include "support/fail.hpp"

namespace cliffless::api {
namespace {

/// A complex number that is only moved is as good as any other element of its size.
bool are_alike_in_bytes(const cliffless_view& x, const cliffless_view& y) {
  const auto is_bytes = [](const cliffless_view& view) {
    const auto type = static_cast<Type>(view.type);
    return !is_number(type) || (is_complex(type) && (view.flags & CLIFFLESS_VIEW_CONJUGATED) == 0);
  };
  return is_bytes(x) && is_bytes(y) &&
         size_of(static_cast<Type>(x.type)) == size_of(static_cast<Type>(y.type));
}

Blend blend_of(const cliffless_transpose_options& options, const cliffless_view& addend,
               const cliffless_view& out) {
  const auto type = static_cast<Type>(out.type);
  Blend blend{.type = type,
              .alpha = coefficient_of(options.alpha, "alpha", type),
              .beta = coefficient_of(options.beta, "beta", type)};
  if (!blend.only_moves() && (!is_number(type) || is_16_bit(type)))
    refuse("out.type is {}, but alpha and beta need f32, f64, c64 or c128", name_of(type));
  if (blend.beta.is(0)) return blend;
  check_shape(addend, "addend");
  if (addend.rows != out.rows)
    refuse("addend.rows is {}, but out.rows is {}", addend.rows, out.rows);
  if (addend.cols != out.cols)
    refuse("addend.cols is {}, but out.cols is {}", addend.cols, out.cols);
  check_input_fits(addend, "addend", out, "out");
  if (!is_empty(out)) check_data(addend, options.addend != nullptr ? "addend" : "out");
  blend.addend = operand_of(addend, "addend");
  return blend;
}

}  // namespace

std::optional<TransposeProblem> make_transpose_problem(const cliffless_view& in,
                                                       const cliffless_view& out,
                                                       const cliffless_transpose_options& options) {
  check_shape(in, "in");
  check_shape(out, "out");
  if (in.cols != out.rows) refuse("in.cols is {}, but out.rows is {}", in.cols, out.rows);
  if (in.rows != out.cols) refuse("in.rows is {}, but out.cols is {}", in.rows, out.cols);
  check_batch_fits(in, "in", out, "out");
  const cliffless_view& addend = options.addend != nullptr ? *options.addend : out;
  const Blend blend = blend_of(options, addend, out);
  if (!blend.only_moves() || !are_alike_in_bytes(in, out)) check_same_type(in, "in", out, "out");
  if (is_empty(out)) return std::nullopt;
  check_data(in, "in");
  check_data(out, "out");
  check_distinct(out, "out");

  TransposeProblem problem{.element_bytes = size_of(static_cast<Type>(out.type)),
                           .length = out.rows,
                           .lines = out.cols,
                           .in = operand_of(cliffless_transposed(in), "in"),
                           .out = operand_of(out, "out"),
                           .blend = blend};
  if (!problem.is_plain()) {
    problem.in = numbers_of(cliffless_transposed(in), "in");
    problem.out = numbers_of(out, "out");
  }
  Operand& from = problem.in;
  Operand& to = problem.out;
  Operand& added = problem.blend.addend;
  problem.batch = merge_batch({{&in, &from}, {&addend, &added}, {&out, &to}});
  Operand mirrored = from;
  std::swap(mirrored.row_stride, mirrored.col_stride);
  problem.in_place = out.rows == out.cols && is_same(mirrored, to) && blend.only_moves();
  if (!problem.in_place) check_surely_apart(in, "in", out, "out");
  if (added.data != nullptr && !is_same(added, to))
    check_surely_apart(addend, "addend", out, "out");

  if (out.rows == 1 || (out.cols > 1 && lies_by_rows(to))) {
    std::swap(problem.length, problem.lines);
    for (Operand* operand : {&from, &to, &added})
      std::swap(operand->row_stride, operand->col_stride);
  }
  return problem;
}

}  // namespace cliffless::api
