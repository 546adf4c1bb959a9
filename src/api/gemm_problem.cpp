#include "api/gemm_problem.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "api/view_checks.hpp"
#include "support/fail.hpp"

namespace cliffless::api {
namespace {

std::int64_t batch_count(const cliffless_view& view, int d) {
  return d < view.batch_dims ? view.batch_count[d] : 1;
}

std::int64_t batch_stride(const cliffless_view& view, int d) {
  return batch_count(view, d) > 1 ? view.batch_stride[d] : 0;
}

void check_input_fits(const cliffless_view& input, std::string_view name, const cliffless_view& c) {
  if (input.type != c.type) {
    refuse("{}.type is {}, but c.type is {}", name, name_of(static_cast<Type>(input.type)),
           name_of(static_cast<Type>(c.type)));
  }
  for (int d = 0; d < input.batch_dims; ++d) {
    if (input.batch_count[d] != 1 && input.batch_count[d] != batch_count(c, d)) {
      refuse("{}.batch_count[{}] is {}, but c's is {}: it must be the same, or 1", name, d,
             input.batch_count[d], batch_count(c, d));
    }
  }
}

void check_shapes(const cliffless_view& a, const cliffless_view& b, const cliffless_view& c) {
  check_shape(a, "a");
  check_shape(b, "b");
  check_shape(c, "c");
  if (a.cols != b.rows) refuse("a.cols is {}, but b.rows is {}", a.cols, b.rows);
  if (a.rows != c.rows) refuse("a.rows is {}, but c.rows is {}", a.rows, c.rows);
  if (b.cols != c.cols) refuse("b.cols is {}, but c.cols is {}", b.cols, c.cols);
  check_input_fits(a, "a", c);
  check_input_fits(b, "b", c);
}

Coefficient coefficient(const cliffless_scalar& scalar, std::string_view name, Type type) {
  const Type accumulator = type == Type::f64 ? Type::f64 : Type::f32;
  if (scalar.imaginary != 0) {
    refuse("{}.imaginary is {}, but {} is real", name, scalar.imaginary, name_of(type));
  }
  if (scalar.pointer == nullptr) {
    // Rounded here, so that everyone agrees on whether it is zero.
    return {.value = accumulator == Type::f64 ? scalar.value : static_cast<float>(scalar.value)};
  }
  if (scalar.pointer_type != static_cast<int>(accumulator)) {
    refuse("{}.pointer_type is {}, but {} operands take a pointer to {}", name,
           name_of(static_cast<Type>(scalar.pointer_type)), name_of(type), name_of(accumulator));
  }
  if (reinterpret_cast<std::uintptr_t>(scalar.pointer) % size_of(accumulator) != 0) {
    refuse("{}.pointer is {}, which is not aligned to {} bytes", name, scalar.pointer,
           size_of(accumulator));
  }
  return {.pointer = scalar.pointer};
}

Operand operand(const cliffless_view& view) {
  const bool indirect = (view.flags & CLIFFLESS_VIEW_INDIRECT) != 0;
  const std::uintptr_t multiple =
      indirect ? std::max(view.alignment, size_of(static_cast<Type>(view.type)))
               : reinterpret_cast<std::uintptr_t>(view.data);
  return {.data = view.data,
          .indirect = indirect,
          .alignment = 1 << std::countr_zero(multiple | 16U),
          .row_stride = view.rows > 1 ? view.row_stride : 0,
          .col_stride = view.cols > 1 ? view.col_stride : 0};
}

void merge_batch(GemmProblem& problem, const std::array<const cliffless_view*, 3>& views) {
  const cliffless_view& c = *views[2];
  const std::array operands = {&problem.a, &problem.b, &problem.c};
  const auto stride = [&](int x, int d) {
    return operands[x]->data != nullptr ? batch_stride(*views[x], d) : 0;
  };
  std::array<int, max_batch_dims> order = {0, 1, 2, 3};
  std::ranges::sort(order, {}, [&](int d) { return std::abs(batch_stride(c, d)); });

  Batch& batch = problem.batch;
  for (const int d : order) {
    const std::int64_t count = batch_count(c, d);
    if (count == 1) continue;
    const int last = batch.dims - 1;
    const auto continues = [&](int x) {
      return stride(x, d) == operands[x]->batch_stride[last] * batch.count[last];
    };
    if (last >= 0 && continues(0) && continues(1) && continues(2)) {
      batch.count[last] *= count;
    } else {
      for (int x = 0; x < 3; ++x) operands[x]->batch_stride[batch.dims] = stride(x, d);
      batch.count[batch.dims++] = count;
    }
    batch.total *= count;
  }
}

}  // namespace

std::optional<GemmProblem> make_gemm_problem(const cliffless_view& a, const cliffless_view& b,
                                             const cliffless_view& c,
                                             const cliffless_gemm_options& options) {
  check_shapes(a, b, c);
  GemmProblem problem;
  problem.type = static_cast<Type>(c.type);
  problem.alpha = coefficient(options.alpha, "alpha", problem.type);
  problem.beta = coefficient(options.beta, "beta", problem.type);
  if (is_empty(c)) return std::nullopt;

  check_data(c, "c");
  check_distinct(c, "c");
  problem.m = c.rows;
  problem.n = c.cols;
  problem.c = operand(c);
  if (a.cols == 0 || problem.alpha.is(0)) {
    if (problem.beta.is(1)) return std::nullopt;
    problem.alpha = {};
  } else {
    check_data(a, "a");
    check_data(b, "b");
    check_apart(a, "a", c, "c");
    check_apart(b, "b", c, "c");
    problem.k = a.cols;
    problem.a = operand(a);
    problem.b = operand(b);
  }
  merge_batch(problem, {&a, &b, &c});

  const bool rows_are_denser =
      problem.n > 1 && std::abs(problem.c.col_stride) < std::abs(problem.c.row_stride);
  return rows_are_denser ? transposed(problem) : problem;
}

}  // namespace cliffless::api
