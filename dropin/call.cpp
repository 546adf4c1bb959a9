#include "call.hpp"

#include <algorithm>

namespace cliffless::dropin {
namespace {

/// By cuBLAS's documented rules. It has the last word on any call that fails here.
bool is_valid(const Call& call) {
  const Shape& x = call.shape;
  if (call.handle == nullptr || call.alpha == nullptr || call.beta == nullptr) return false;
  if (std::min({x.m, x.n, x.k, x.count}) < 0 || x.ops[0] == '?' || x.ops[1] == '?') return false;
  const auto holds = [&](int operand, std::int64_t rows, std::int64_t cols) {
    const bool is_transposed = operand < 2 && x.ops[operand] == 'T';
    return x.ld[operand] >= std::max<std::int64_t>(1, is_transposed ? cols : rows);
  };
  switch (x.operation) {
    case Operation::gemm: return holds(0, x.m, x.k) && holds(1, x.k, x.n) && holds(2, x.m, x.n);
    case Operation::gemv: return holds(0, x.m, x.m) && x.ld[1] != 0 && x.ld[2] != 0;
    case Operation::geam: return holds(0, x.m, x.n) && holds(1, x.m, x.n) && holds(2, x.m, x.n);
  }
  return false;
}

/// cuBLAS refuses the others, or does not say what they mean.
bool has_usual_layout(const Call& call) {
  const Shape& x = call.shape;
  if (x.operation == Operation::geam) {
    const bool b_lies_as_c = x.ops[1] == 'N' && x.ld[1] == x.ld[2];
    return x.ops[0] == 'T' && call.a != call.c && (call.b != call.c || b_lies_as_c);
  }
  return x.batch == Batch::single ||
         (std::ranges::min(x.ld) > 0 && std::ranges::min(x.stride) >= 0);
}

}  // namespace

std::optional<Reason> obstacle_in(const Call& call) {
  const Shape& x = call.shape;
  if (x.type == 0) return Reason::type;
  if (!call.has_usual_modes) return Reason::mode;
  if (!is_valid(call)) return Reason::invalid;
  if (x.m == 0 || x.n == 0 || x.count == 0 || (x.operation == Operation::gemm && x.k == 0))
    return Reason::empty;
  if (!has_usual_layout(call)) return Reason::layout;
  return std::nullopt;
}

}  // namespace cliffless::dropin
