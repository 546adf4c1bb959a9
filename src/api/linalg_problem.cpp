#include "api/linalg_problem.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "api/boundary.hpp"
#include "api/operands.hpp"
#include "api/view_checks.hpp"

namespace cliffless::api {
namespace {

using linalg::Operation;
using enum linalg::Operation;

/// As linalg.h has them. Null where the operation has no such argument.
struct Names {
  const char* a = "a";
  const char* b = nullptr;
  const char* pivots = nullptr;
  const char* result = nullptr;
  const char* reals = nullptr;
};

Names names_in(const cliffless_linalg_call& call) {
  switch (call.operation) {
    case CLIFFLESS_CHOLESKY: return {.result = "factor"};
    case CLIFFLESS_CHOLESKY_SOLVE: return {.a = "factor", .b = "b", .result = "x"};
    case CLIFFLESS_LU_FACTOR: return {.pivots = "pivots", .result = "lu"};
    case CLIFFLESS_LU_SOLVE: return {"lu", "b", "pivots", "x"};
    case CLIFFLESS_LU_INV: return {.a = "lu", .pivots = "pivots", .result = "inverse"};
    case CLIFFLESS_SOLVE_TRIANGULAR:
    case CLIFFLESS_SOLVE: return {.b = "b", .result = "x"};
    case CLIFFLESS_INV: return {.result = "inverse"};
    case CLIFFLESS_DET: return {.result = "determinant"};
    case CLIFFLESS_SLOGDET: return {.result = "sign", .reals = "logarithm"};
    case CLIFFLESS_EIGH:
      return {.result = call.result != nullptr ? "vectors" : nullptr, .reals = "values"};
    default: refuse("call.operation is {}, which is no operation", call.operation);
  }
}

void check_options(Operation operation, const cliffless_linalg_options& options) {
  const auto check = [operation](const char* name, std::int64_t value, std::int64_t most,
                                 std::initializer_list<Operation> takers) {
    if (value < 0 || value > most) refuse("options.{} is {}, outside 0..{}", name, value, most);
    if (value != 0 && std::ranges::count(takers, operation) == 0)
      refuse("options.{} is {}, but this operation has no such option", name, value);
  };
  check("upper", options.upper, 1, {cholesky, cholesky_solve, solve_triangular, eigh});
  check("unit_diagonal", options.unit_diagonal, 1, {solve_triangular});
  check("right_side", options.right_side, 1, {solve_triangular});
  check("system", options.system, CLIFFLESS_SYSTEM_ADJOINT, {lu_solve});
  if (options.like_lapack < 0 || options.like_lapack > 1)
    refuse("options.like_lapack is {}, outside 0..1", options.like_lapack);
  if (options.info != nullptr && (operation == det || operation == slogdet))
    refuse("options.info is set, but a determinant cannot fail");
}

/// An argument, whose own shape is checked, or none.
class Argument {
 public:
  Argument(const cliffless_view* given, const char* its_name) : name(its_name) {
    if (!is_given()) return;
    view = required(given, name);
    check_shape(view, name);
  }

  [[nodiscard]] bool is_given() const { return name != nullptr; }
  [[nodiscard]] bool has_elements() const { return is_given() && !is_empty(view); }

  void expect(Type type, std::int64_t rows, std::int64_t cols) const {
    if (!is_given()) return;
    if (const auto own = static_cast<Type>(view.type); own != type)
      refuse("{}.type is {}, but must be {}", name, name_of(own), name_of(type));
    if (view.rows != rows) refuse("{}.rows is {}, but must be {}", name, view.rows, rows);
    if (view.cols != cols) refuse("{}.cols is {}, but must be {}", name, view.cols, cols);
  }

  [[nodiscard]] Operand operand() const {
    if (!has_elements()) return {};
    check_data(view, name);
    const Operand found = numbers_of(view, name);
    if (view.type == CLIFFLESS_BYTES4 && found.alignment < int{alignof(std::int32_t)})
      refuse("{}.data is {}, which is not aligned to 4 bytes", name, view.data);
    return found;
  }

  const char* name;
  cliffless_view view = {};
};

using Arguments = std::span<const Argument* const>;

/// Inputs may be broadcast to the leading output's batch, which every other output has too.
void check_batches(Arguments inputs, Arguments outputs, const Argument& leader) {
  for (const Argument* input : inputs) {
    if (input->is_given()) check_batch_fits(input->view, input->name, leader.view, leader.name);
  }
  for (const Argument* output : outputs) {
    if (!output->is_given()) continue;
    check_batch_fits(output->view, output->name, leader.view, leader.name);
    check_batch_fits(leader.view, leader.name, output->view, output->name);
  }
}

/// Of all pairs, only `result` and `overwritten`, which may be null, may meet.
void check_overlaps(Arguments inputs, Arguments outputs, const Argument& result,
                    const Argument* overwritten) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Argument& output = *outputs[i];
    if (!output.has_elements()) continue;
    check_distinct(output.view, output.name);
    for (const Arguments others : {inputs, outputs.first(i)}) {
      for (const Argument* other : others) {
        const bool is_in_place = &output == &result && other == overwritten;
        if (other->has_elements() && !is_in_place)
          check_apart(other->view, other->name, output.view, output.name);
      }
    }
  }
}

void take_up_options(linalg::Problem& x, const cliffless_linalg_options& options) {
  const auto transpose = [](Operand& operand, bool conjugates) {
    std::swap(operand.row_stride, operand.col_stride);
    operand.conjugated = operand.conjugated != conjugates;
  };
  const bool conjugates = is_complex(x.type);
  if (options.upper != 0 && x.operation != solve_triangular) {
    transpose(x.a, conjugates);
    if (x.operation == cholesky) transpose(x.result, conjugates);
  }
  if (options.right_side != 0) {
    for (Operand* operand : {&x.a, &x.b, &x.result}) transpose(*operand, false);
  }
  if (options.system != CLIFFLESS_SYSTEM_PLAIN)
    transpose(x.a, conjugates && options.system == CLIFFLESS_SYSTEM_ADJOINT);
  // The conjugate of the whole equation is as good.
  if (std::exchange(x.a.conjugated, false)) {
    for (bool* flag : {&x.b.conjugated, &x.result.conjugated, &x.conjugates_alpha}) *flag = !*flag;
  }
}

}  // namespace

std::optional<linalg::Problem> make_linalg_problem(const cliffless_linalg_call& call,
                                                   const cliffless_linalg_options& options) {
  const Names names = names_in(call);
  const auto operation = static_cast<Operation>(call.operation);
  check_options(operation, options);
  const Argument a(call.a, names.a), b(call.b, names.b), pivots(call.pivots, names.pivots),
      result(call.result, names.result), reals(call.reals, names.reals),
      info(options.info, options.info != nullptr ? "info" : nullptr);

  const auto type = static_cast<Type>(a.view.type);
  if (!is_number(type) || is_16_bit(type))
    refuse("{}.type is {}, but must be f32, f64, c64 or c128", a.name, name_of(type));
  const std::int64_t side = a.view.rows;
  if (side > CLIFFLESS_LINALG_MAX_SIDE)
    refuse("{}.rows is {}, and the limit is {}", a.name, side, int{CLIFFLESS_LINALG_MAX_SIDE});
  a.expect(type, side, side);

  const linalg::Steps steps =
      linalg::steps_of(operation, {options.upper != options.right_side, options.unit_diagonal != 0},
                       options.system != CLIFFLESS_SYSTEM_PLAIN);
  const Coefficient alpha = coefficient_of(options.alpha, "alpha", type);
  if (operation != solve_triangular && !alpha.is(1))
    refuse("options.alpha is not 1, but this operation has no such option");

  const std::int64_t result_side = operation == det || operation == slogdet ? 1 : side;
  std::int64_t rows = result_side;
  std::int64_t cols = result_side;
  std::int64_t right_hand_sides = steps.inverts ? side : 0;
  if (b.is_given() && options.right_side != 0) {
    right_hand_sides = rows = b.view.rows;
  } else if (b.is_given()) {
    right_hand_sides = cols = b.view.cols;
  }
  b.expect(type, rows, cols);
  result.expect(type, rows, cols);
  pivots.expect(Type::bytes4, side, 1);
  reals.expect(real_of(type), result_side, 1);
  info.expect(Type::bytes4, 1, 1);

  const std::array all = {&a, &b, &pivots, &result, &reals, &info};
  const Arguments inputs = Arguments(all).first(operation == lu_factor ? 2 : 3);
  const Arguments outputs = Arguments(all).subspan(inputs.size());
  const Argument& leader = result.is_given() ? result : reals;
  check_batches(inputs, outputs, leader);

  linalg::Problem x{.operation = operation,
                    .type = type,
                    .side = side,
                    .right_hand_sides = side > 0 ? right_hand_sides : 0,
                    .steps = side > 0 ? steps : linalg::Steps{},
                    .like_lapack = options.like_lapack != 0,
                    .alpha = alpha,
                    .a = a.operand(),
                    .b = b.operand(),
                    .pivots = pivots.operand(),
                    .result = result.operand(),
                    .reals = reals.operand(),
                    .info = info.operand()};
  Operand no_data;
  x.batch = merge_batch({{&a.view, &x.a},
                         {&b.view, &x.b},
                         {&pivots.view, &x.pivots},
                         {&result.view, &x.result},
                         {&reals.view, &x.reals},
                         {&info.view, &x.info},
                         {&leader.view, &no_data}});
  if (x.batch.total == 0) return std::nullopt;
  const Argument& overwritten = b.is_given() ? b : a;
  const bool is_in_place =
      overwritten.view.rows == rows && is_same(b.is_given() ? x.b : x.a, x.result);
  check_overlaps(inputs, outputs, result, is_in_place ? &overwritten : nullptr);
  take_up_options(x, options);
  return x;
}

}  // namespace cliffless::api
