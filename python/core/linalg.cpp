#include "linalg.hpp"

#include <utility>

#include "cliffless/linalg.h"
#include "cliffless/types.hpp"
#include "gil.hpp"
#include "matrices.hpp"
#include "stack.hpp"

namespace cliffless::python {

void run_linalg(int operation, const LinalgArrays& arrays, const LinalgOptions& given,
                std::uintptr_t stream) {
  const auto& [of_a, b, pivots, result, reals, info] = arrays;
  const auto& a = nb::cast<const Array&>(of_a);
  // What is absent has a's place, which nothing then looks at.
  const auto array = [&a](nb::handle x) -> const Array& {
    return x.is_none() ? a : nb::cast<const Array&>(x);
  };
  const bool is_determinant = operation == CLIFFLESS_DET || operation == CLIFFLESS_SLOGDET;
  const bool is_vector = !b.is_none() && array(b).axes().size() == 1;
  const auto [upper, unit_diagonal, right_side, system] = given;
  const auto like_b = [&, on_right = right_side](nb::handle x) {
    return Stack::of(array(x), !is_vector || !on_right, !is_vector || on_right);
  };
  const auto column = [&](nb::handle x) { return Stack::of(array(x), true, x.is_none()); };
  const auto number = [&](nb::handle x) { return Stack::of(array(x), x.is_none(), x.is_none()); };
  const Stack of_result = is_determinant ? number(result) : like_b(result);
  const Stack of_reals = is_determinant ? number(reals) : column(reals);
  const std::array stacks = {Stack::of(a),
                             like_b(b),
                             column(pivots),
                             of_result,
                             of_reals,
                             number(info),
                             result.is_none() ? of_reals : of_result};
  const cliffless_type type = number_type(a);
  const auto real = static_cast<cliffless_type>(real_of(static_cast<Type>(type)));

  auto options = cliffless_linalg_defaults();
  const bool turns_a = operation == CLIFFLESS_SOLVE_TRIANGULAR && system != CLIFFLESS_SYSTEM_PLAIN;
  const bool conjugates_a = turns_a && system == CLIFFLESS_SYSTEM_ADJOINT;
  options.upper = upper != turns_a ? 1 : 0;
  options.unit_diagonal = unit_diagonal ? 1 : 0;
  options.right_side = right_side ? 1 : 0;
  options.system = turns_a ? 0 : system;
  const bool has_result = !result.is_none(), has_info = !info.is_none();

  const WithoutGil released;
  const Context context = context_of(a.device(), stream);
  for_each_part(
      stacks, {type, type, CLIFFLESS_BYTES4, type, real, CLIFFLESS_BYTES4, type}, [&](auto views) {
        if (turns_a) views[0] = cliffless_transposed(views[0]);
        if (conjugates_a) views[0] = cliffless_conjugated(views[0]);
        options.info = has_info ? &views[5] : nullptr;
        const cliffless_linalg_call call{
            operation, views.data(), &views[1], &views[2], has_result ? &views[3] : nullptr,
            &views[4]};
        detail::throw_if_failed(cliffless_linalg(context.raw(), &call, &options));
      });
}

}  // namespace cliffless::python
