#include "job.hpp"

#include <cstring>

#include "libraries.hpp"

namespace cliffless::dropin {
namespace {

template <class T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace

Job::Job(const Call& call) : is_transposition_(call.shape.operation == Operation::geam) {
  if (call.shape.is_solver()) {
    solver_.emplace(call);
    return;
  }
  operands_ = operands_of(call.shape, call.a, call.b, call.c, call.bias);
  options_ = options_of(call.shape);
  options_.alpha = scalar_of(call.alpha, call.shape);
  options_.beta = scalar_of(call.beta, call.shape);
  options_.bias = operands_.bias_or_null();
}

cliffless_status Job::compare(const cliffless_context* context, cliffless_plan& plan) const {
  plan.size = sizeof plan;
  if (solver_) return solver_->compare(context, plan);
  const auto& [a, b, c, bias] = operands_;
  if (!is_transposition_) return libraries().compare_gemm(context, &a, &b, &c, &options_, &plan);
  const cliffless_transpose_options options = transpose_options();
  return libraries().plan_transpose(context, &a, &c, &options, &plan);
}

cliffless_status Job::run(const cliffless_context* context) const {
  if (solver_) return solver_->run(context);
  const auto& [a, b, c, bias] = operands_;
  if (!is_transposition_) return libraries().gemm(context, &a, &b, &c, &options_);
  const cliffless_transpose_options options = transpose_options();
  return libraries().transpose(context, &a, &c, &options);
}

cliffless_transpose_options Job::transpose_options() const {
  return {sizeof(cliffless_transpose_options), options_.alpha, options_.beta, &operands_.b};
}

cliffless_scalar scalar_of(const void* given, const Shape& x) {
  if (x.scalars == Scalars::on_device) return {0, 0, given, x.scalar_type};
  const std::complex<double> value = value_of(given, x);
  return {value.real(), value.imag(), nullptr, 0};
}

std::complex<double> value_of(const void* scalar, const Shape& shape) {
  switch (Type{shape.scalar_type}) {
    case Type::f16: return static_cast<float>(read<Half>(scalar));
    case Type::f32: return read<float>(scalar);
    case Type::f64: return read<double>(scalar);
    case Type::c64: return read<std::complex<float>>(scalar);
    default: return read<std::complex<double>>(scalar);
  }
}

}  // namespace cliffless::dropin
