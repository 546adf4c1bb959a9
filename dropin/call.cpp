#include "call.hpp"

#include <algorithm>

namespace cliffless::dropin {
namespace {

bool is_valid_solver(const Call& call) {
  const Shape& x = call.shape;
  const bool has_scalar = x.operation != Operation::trsm || call.alpha != nullptr;
  const bool needs_info = !x.has_right_hand_sides() || x.operation == Operation::getrs;
  return call.handle != nullptr && has_scalar && (call.info != nullptr || !needs_info) &&
         std::min({x.m, x.n, x.count}) >= 0 && x.ops[0] != '?' &&
         x.ld[0] >= std::max<std::int64_t>(1, x.m) &&
         x.ld[2] >= std::max<std::int64_t>(1, x.has(Flag::right_side) ? x.n : x.m);
}

/// By cuBLAS's documented rules. It has the last word on any call that fails here.
bool is_valid(const Call& call) {
  const Shape& x = call.shape;
  if (x.is_solver()) return is_valid_solver(call);
  if (call.handle == nullptr || call.alpha == nullptr || call.beta == nullptr) return false;
  if (std::min({x.m, x.n, x.k, x.count}) < 0 || x.ops[0] == '?' || x.ops[1] == '?') return false;
  const auto holds = [&](int operand, std::int64_t rows, std::int64_t cols) {
    return x.ld[operand] >= std::max<std::int64_t>(1, x.is_transposed(operand) ? cols : rows);
  };
  switch (x.operation) {
    case Operation::gemm: return holds(0, x.m, x.k) && holds(1, x.k, x.n) && holds(2, x.m, x.n);
    case Operation::gemv: return holds(0, x.m, x.m) && x.ld[1] != 0 && x.ld[2] != 0;
    default: return holds(0, x.m, x.n) && holds(1, x.m, x.n) && holds(2, x.m, x.n);
  }
}

/// cuBLAS refuses the others, or does not say what they mean.
bool has_usual_layout(const Call& call) {
  const Shape& x = call.shape;
  if (x.is_solver()) return true;
  if (x.operation == Operation::geam) {
    const bool b_lies_as_c = x.ops[1] == 'N' && x.ld[1] == x.ld[2];
    return x.is_transposed(0) && call.a != call.c && (call.b != call.c || b_lies_as_c);
  }
  return x.batch == Batch::single ||
         (std::ranges::min(x.ld) > 0 && std::ranges::min(x.stride) >= 0);
}

}  // namespace

std::uint8_t type_of_data(int data_type) {
  switch (data_type) {
    case CUDA_R_32F: return CLIFFLESS_F32;
    case CUDA_R_64F: return CLIFFLESS_F64;
    case CUDA_R_16F: return CLIFFLESS_F16;
    case CUDA_R_16BF: return CLIFFLESS_BF16;
    case CUDA_C_32F: return CLIFFLESS_C64;
    case CUDA_C_64F: return CLIFFLESS_C128;
    default: return 0;
  }
}

char letter_of(int operation, std::uint8_t type) {
  if (operation == CUBLAS_OP_C) return is_complex(Type{type}) ? 'C' : 'T';
  if (operation == CUBLAS_OP_T) return 'T';
  return operation == CUBLAS_OP_N ? 'N' : '?';
}

void read_types(Call& call, std::array<int, 3> data_types, int compute) {
  const auto [a, b, c] = data_types;
  const bool is_16_bit = a == CUDA_R_16F || a == CUDA_R_16BF;
  const bool widens = is_16_bit && c == CUDA_R_32F;
  if (type_of_data(a) == 0 || b != a || (c != a && !widens)) return call.object(Reason::type);
  Shape& x = call.shape;
  x.type = type_of_data(a);
  x.result_type = type_of_data(c);
  x.scalar_type = is_16_bit ? std::uint8_t{CLIFFLESS_F32} : x.type;
  // The last two allow a lower precision, and do not ask for it.
  const Type real = real_of(Type{x.type});
  if (compute == (real == Type::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)) return;
  if (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && real == Type::f32)
    x.allows_tf32 = true;
  else if (compute == CUBLAS_COMPUTE_16F && c == CUDA_R_16F)
    x.scalar_type = CLIFFLESS_F16;
  else
    call.object(Reason::mode);
}

std::optional<Reason> obstacle_in(const Call& call) {
  const Shape& x = call.shape;
  if (call.obstacle) return call.obstacle;
  if (!is_valid(call)) return Reason::invalid;
  if (x.m == 0 || x.n == 0 || x.count == 0 || (x.operation == Operation::gemm && x.k == 0))
    return Reason::empty;
  if (!has_usual_layout(call)) return Reason::layout;
  return std::nullopt;
}

}  // namespace cliffless::dropin
