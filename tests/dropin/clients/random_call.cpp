#include "random_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <vector>

using cliffless::Type;
using cliffless::test::Random;

namespace {

cudaDataType data_type(Type type) {
  if (size_of(type) == 2) return type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF;
  return type == Type::f32 ? CUDA_R_32F : CUDA_R_64F;
}

/// Integers, enumerations and pointers each take one register or stack slot, so one list of words
/// can call any signature. Words left over are ignored.
using Words = std::array<std::int64_t, 23>;

template <class... Values>
void append(std::vector<std::int64_t>& words, Values... values) {
  const auto word_of = []<class T>(T value) {
    if constexpr (std::is_pointer_v<T>)
      return reinterpret_cast<std::int64_t>(value);
    else
      return static_cast<std::int64_t>(value);
  };
  (words.push_back(word_of(values)), ...);
}

}  // namespace

RandomCall::RandomCall(Random& random, std::int64_t room)
    : operation(random.pick({Operation::gemm, Operation::gemm, Operation::gemm, Operation::gemv,
                             Operation::gemv, Operation::geam})),
      batch(operation == Operation::geam
                ? Batch::single
                : random.pick({Batch::single, Batch::strided, Batch::pointers})),
      type(random.pick({Type::f32, Type::f64})),
      is_ex(operation == Operation::gemm && random.chance(0.5)),
      is_64(random.chance(0.5)),
      alpha(random.pick({1.0, 1.0, 1.0, 1.0, -0.5, 2.0, 0.0})),
      beta(random.pick({0.0, 0.0, 1.0, -0.5})),
      has_device_scalars(random.chance(0.3)),
      math(random.pick({CUBLAS_DEFAULT_MATH, CUBLAS_DEFAULT_MATH, CUBLAS_DEFAULT_MATH,
                        CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION,
                        CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH})) {
  if (is_ex) type = random.pick({Type::f32, Type::f64, Type::f16, Type::bf16});
  for (int& op : ops) op = random.pick({CUBLAS_OP_N, CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C});
  do {
    draw_sizes(random, room);
    lay_out(random);
  } while (std::ranges::max(operands, {}, &Operand::end).end > room);
  if (random.chance(0.1)) spoil(random);
}

void RandomCall::draw_sizes(Random& random, std::int64_t room) {
  for (std::int64_t* side : {&m, &n, &k})
    *side = random.chance(0.02) ? 0 : random.log_uniform(1, 70);
  if (random.chance(0.05)) {
    for (std::int64_t* side : {&m, &n, &k}) *side = random.uniform(33, 130);
  }
  if (random.chance(0.1)) *random.pick({&m, &n, &k}) = random.log_uniform(71, room / 16);
  if (batch != Batch::single) count = random.chance(0.02) ? 0 : random.log_uniform(1, 2000);
}

void RandomCall::lay_out(Random& random) {
  using Sides = std::array<std::int64_t, 2>;
  std::array<Sides, 3> stored = {{{m, n}, {m, n}, {m, n}}};
  if (operation == Operation::gemm) stored = {{{m, k}, {k, n}, {m, n}}};
  if (operation == Operation::gemv) {
    stored = {{{m, n}, {1, ops[0] == CUBLAS_OP_N ? n : m}, {1, ops[0] == CUBLAS_OP_N ? m : n}}};
  } else {
    for (const int i : {0, 1})
      if (ops[i] != CUBLAS_OP_N) std::swap(stored[i][0], stored[i][1]);
  }
  for (int i = 0; i < 3; ++i) {
    const auto padding = [&] { return random.chance(0.3) ? random.uniform(1, 5) : 0; };
    Operand& x = operands[i];
    x.ld = std::max<std::int64_t>(1, stored[i][0]) + padding();
    const std::int64_t each = x.ld * stored[i][1];
    x.stride = i < 2 && random.chance(0.1) ? 0 : each + padding();
    x.offset = 64 + padding();
    if (batch == Batch::pointers) {  // which cuBLAS needs aligned
      x.offset = 64;
      x.stride = (x.stride + 7) / 8 * 8;
    }
    x.end = x.offset + count * x.stride + each + 64;
    if (operation == Operation::gemv && i > 0 && batch == Batch::single && random.chance(0.3))
      x.ld = -x.ld;
  }
}

void RandomCall::spoil(Random& random) {
  is_spoilt = true;
  switch (random.uniform(0, 3)) {
    case 0: *random.pick({&m, &n, &k, &count}) = -1; break;
    case 1: operands[random.uniform(0, 2)].ld = 0; break;
    case 2: operands[random.uniform(0, 2)].ld /= 2; break;
    default: ops[random.uniform(0, 1)] = 7;
  }
}

std::string RandomCall::function() const {
  const char* stem = std::array{"gemm", "gemv", "geam"}[static_cast<int>(operation)];
  const char* form = std::array{"", "StridedBatched", "Batched"}[static_cast<int>(batch)];
  const char* width = is_64 ? "_64" : "";
  if (is_ex) return fmt::format("cublasGemm{}Ex{}", form, width);
  if (batch == Batch::single && operation != Operation::geam) form = "_v2";
  return fmt::format("cublas{}{}{}{}", type == Type::f32 ? 'S' : 'D', stem, form, width);
}

std::string RandomCall::describe() const {
  std::string text =
      fmt::format("{} {} ops {} {} {}x{}x{} batch {} alpha {} beta {}{} math {}", function(),
                  name_of(type), ops[0], ops[1], m, n, k, count, alpha, beta,
                  has_device_scalars ? " on the device" : "", static_cast<int>(math));
  for (const Operand& x : operands)
    text += fmt::format(" (at {} ld {} stride {})", x.offset, x.ld, x.stride);
  return text;
}

cublasStatus_t RandomCall::make(void* address, cublasHandle_t handle, const void* alpha_at,
                                const void* beta_at, std::array<void*, 3> data) const {
  std::vector<std::int64_t> words;
  const auto append_operand = [&](int i) {
    append(words, data[i]);
    if (is_ex) append(words, data_type(type));
    append(words, operands[i].ld);
    if (batch == Batch::strided) append(words, operands[i].stride);
  };
  append(words, handle, ops[0]);
  if (operation != Operation::gemv) append(words, ops[1]);
  append(words, m, n);
  if (operation == Operation::gemm) append(words, k);
  append(words, alpha_at);
  append_operand(0);
  if (operation == Operation::geam) append(words, beta_at);
  append_operand(1);
  if (operation != Operation::geam) append(words, beta_at);
  append_operand(2);
  if (batch != Batch::single) append(words, count);
  if (is_ex)
    append(words, type == Type::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);

  Words all = {};
  std::ranges::copy(words, all.begin());
  const auto call = [address]<class... Word>(Word... word) {
    return reinterpret_cast<cublasStatus_t (*)(Word...)>(address)(word...);
  };
  return std::apply(call, all);
}
