#include "job.hpp"

#include "cliffless/types.hpp"
#include "libraries.hpp"

namespace cliffless::dropin {
namespace {

cliffless_type type_of(const Shape& x) { return static_cast<cliffless_type>(x.type); }

cliffless_view batched(cliffless_view view, const Shape& x, int operand) {
  if (x.batch == Batch::single) return view;
  if (x.batch == Batch::strided) return cliffless_batched(view, x.count, x.stride[operand]);
  view.flags = CLIFFLESS_VIEW_INDIRECT;
  return cliffless_batched(view, x.count, 1);
}

/// `rows` and `cols` are those after any transposition.
cliffless_view matrix(const void* data, const Shape& x, int operand, std::int64_t rows,
                      std::int64_t cols) {
  const bool is_transposed = operand < 2 && x.ops[operand] == 'T';
  const std::int64_t ld = x.ld[operand];
  return batched(cliffless_strided(type_of(x), data, rows, cols, is_transposed ? ld : 1,
                                   is_transposed ? 1 : ld),
                 x, operand);
}

/// BLAS is given the lowest address, where a negative increment puts the last element.
cliffless_view vector(const void* data, const Shape& x, int operand, std::int64_t length) {
  const std::int64_t increment = x.ld[operand];
  auto first = reinterpret_cast<std::uintptr_t>(data);
  if (increment < 0 && data != nullptr)
    first -= static_cast<std::uintptr_t>(increment) * (length - 1) * size_of(Type{x.type});
  return batched(
      cliffless_strided(type_of(x), reinterpret_cast<void*>(first), length, 1, increment, 0), x,
      operand);
}

cliffless_scalar scalar(const void* given, const Shape& x) {
  if (x.scalars != Scalars::on_device) return {value_of(given, x), 0, nullptr, 0};
  return {0, 0, given, x.type == CLIFFLESS_F64 ? CLIFFLESS_F64 : CLIFFLESS_F32};
}

}  // namespace

Job::Job(const Call& call) : is_transposition_(call.shape.operation == Operation::geam) {
  const Shape& x = call.shape;
  scalars_.alpha = scalar(call.alpha, x);
  scalars_.beta = scalar(call.beta, x);
  switch (x.operation) {
    case Operation::gemm:
      a_ = matrix(call.a, x, 0, x.m, x.k);
      b_ = matrix(call.b, x, 1, x.k, x.n);
      c_ = matrix(call.c, x, 2, x.m, x.n);
      break;
    case Operation::gemv:
      a_ = x.ops[0] == 'T' ? matrix(call.a, x, 0, x.n, x.m) : matrix(call.a, x, 0, x.m, x.n);
      b_ = vector(call.b, x, 1, a_.cols);
      c_ = vector(call.c, x, 2, a_.rows);
      break;
    case Operation::geam:
      a_ = cliffless_transposed(matrix(call.a, x, 0, x.m, x.n));
      c_ = matrix(call.c, x, 2, x.m, x.n);
      // With no B, a beta on the device can only be 0.
      b_ = call.b == nullptr && x.scalars == Scalars::on_device ? c_
                                                                : matrix(call.b, x, 1, x.m, x.n);
      break;
  }
}

cliffless_status Job::plan(const cliffless_context* context, cliffless_plan& plan) const {
  plan.size = sizeof plan;
  if (!is_transposition_) return libraries().plan_gemm(context, &a_, &b_, &c_, &scalars_, &plan);
  const cliffless_transpose_options options = transpose_options();
  return libraries().plan_transpose(context, &a_, &c_, &options, &plan);
}

cliffless_status Job::run(const cliffless_context* context) const {
  if (!is_transposition_) return libraries().gemm(context, &a_, &b_, &c_, &scalars_);
  const cliffless_transpose_options options = transpose_options();
  return libraries().transpose(context, &a_, &c_, &options);
}

cliffless_transpose_options Job::transpose_options() const {
  return {sizeof(cliffless_transpose_options), scalars_.alpha, scalars_.beta, &b_};
}

double value_of(const void* scalar, const Shape& shape) {
  return shape.type == CLIFFLESS_F64 ? *static_cast<const double*>(scalar)
                                     : *static_cast<const float*>(scalar);
}

}  // namespace cliffless::dropin
