#include "job.hpp"

#include "libraries.hpp"

namespace cliffless::dropin {
namespace {

cliffless_scalar scalar(const void* given, const Shape& x) {
  if (x.scalars != Scalars::on_device) return {value_of(given, x), 0, nullptr, 0};
  return {0, 0, given, x.type == CLIFFLESS_F64 ? CLIFFLESS_F64 : CLIFFLESS_F32};
}

}  // namespace

Job::Job(const Call& call)
    : is_transposition_(call.shape.operation == Operation::geam),
      operands_(operands_of(call.shape, call.a, call.b, call.c)),
      scalars_(options_of(call.shape)) {
  scalars_.alpha = scalar(call.alpha, call.shape);
  scalars_.beta = scalar(call.beta, call.shape);
}

cliffless_status Job::plan(const cliffless_context* context, cliffless_plan& plan) const {
  plan.size = sizeof plan;
  const auto& [a, b, c] = operands_;
  if (!is_transposition_) return libraries().plan_gemm(context, &a, &b, &c, &scalars_, &plan);
  const cliffless_transpose_options options = transpose_options();
  return libraries().plan_transpose(context, &a, &c, &options, &plan);
}

cliffless_status Job::run(const cliffless_context* context) const {
  const auto& [a, b, c] = operands_;
  if (!is_transposition_) return libraries().gemm(context, &a, &b, &c, &scalars_);
  const cliffless_transpose_options options = transpose_options();
  return libraries().transpose(context, &a, &c, &options);
}

cliffless_transpose_options Job::transpose_options() const {
  return {sizeof(cliffless_transpose_options), scalars_.alpha, scalars_.beta, &operands_.b};
}

double value_of(const void* scalar, const Shape& shape) {
  return shape.type == CLIFFLESS_F64 ? *static_cast<const double*>(scalar)
                                     : *static_cast<const float*>(scalar);
}

}  // namespace cliffless::dropin
