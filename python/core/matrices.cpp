#include "matrices.hpp"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <utility>

#include "cliffless/permute.hpp"
#include "gil.hpp"
#include "lender.hpp"
#include "stack.hpp"

namespace cliffless::python {
namespace {

cliffless_type result_type(const Array& a, const Array& out) {
  require_one_device(a, out);
  const bool widens =
      a.element_bytes() == 2 && out.element() == dlpack::Element{dlpack::Kind::floating, 32, 1};
  if (widens || a.element() == out.element()) return number_type(out);
  refuse(PyExc_TypeError,
         "a is {} and {} is {}: a product has its factors' type, or float32 if they are float16 or "
         "bfloat16",
         a.dtype(), out.name(), out.dtype());
}

cliffless_scalar scalar_of(nb::handle number, const char* name, const Array& a) {
  if (PyFloat_Check(number.ptr())) return {PyFloat_AS_DOUBLE(number.ptr()), 0, nullptr, 0};
  const auto value = nb::cast<std::complex<double>>(number);
  if (value.imag() != 0 && !a.is_complex())
    refuse(PyExc_TypeError, "a is {}, and {} is {}, not a real number", a.dtype(), name, number);
  return {value.real(), value.imag(), nullptr, 0};
}

cliffless_type movable_type(const Array& x) {
  switch (x.element().bits * x.element().lanes) {
    case 8: return CLIFFLESS_BYTES1;
    case 16: return CLIFFLESS_BYTES2;
    case 32: return CLIFFLESS_BYTES4;
    case 64: return CLIFFLESS_BYTES8;
    case 128: return CLIFFLESS_BYTES16;
    default:
      refuse(PyExc_TypeError, "{} is {}, and elements must have 1, 2, 4, 8 or 16 bytes", x.name(),
             x.dtype());
  }
}

void require_axes(const Array& x, std::size_t least) {
  if (x.axes().size() >= least) return;
  refuse(PyExc_ValueError, "{} has the shape {}, and needs at least {}", x.name(),
         as_tuple(x.counts()), least == 1 ? "one axis" : "two axes");
}

void require_shape(const Array& out, const std::vector<std::int64_t>& shape) {
  if (std::ranges::equal(out.axes(), shape, {}, &Axis::count)) return;
  refuse(PyExc_ValueError, "{} has the shape {}, but the result has {}", out.name(),
         as_tuple(out.counts()), as_tuple(shape));
}

bool is_vector(const Array& x) { return x.axes().size() == 1; }
Stack left_factor(const Array& a) { return Stack::of(a, !is_vector(a), true); }
Stack right_factor(const Array& b) { return Stack::of(b, true, !is_vector(b)); }

/// As the row or the column that broadcasting it to `result`, the product of a and b, would add.
Stack bias_vector(const Array& bias, const Array& a, const Array& b, const Stack& result) {
  const std::size_t axes = bias.axes().size();
  const bool has_cols = !is_vector(b) && axes > 0;
  Stack vector = Stack::of(bias, !is_vector(a) && axes > (has_cols ? 1 : 0), has_cols);
  if (vector.rows.count == 1 && vector.cols.count == 1) vector.cols = {result.cols.count, 0};
  const bool is_row = vector.rows.count == 1 && vector.cols.count == result.cols.count;
  const bool is_column = vector.cols.count == 1 && vector.rows.count == result.rows.count;
  const bool is_shared =
      axes <= result.array.axes().size() &&
      std::ranges::all_of(vector.batch, [](const Axis& axis) { return axis.count == 1; });
  if ((is_row || is_column) && is_shared) return vector;
  refuse(PyExc_ValueError,
         "bias has the shape {}, but must broadcast to {} as one row or one column of the matrices",
         as_tuple(bias.counts()), as_tuple(result.array.counts()));
}

bool is_same_view(const Array& x, const Array& y) {
  return x.data() == y.data() &&
         std::ranges::equal(x.axes(), y.axes(), [](const Axis& first, const Axis& second) {
           return first.count == second.count && first.stride == second.stride;
         });
}

/// Scratch memory grows with the operands at most. The pool has enough for smaller ones, sooner.
bool may_need_much_scratch(std::initializer_list<const Array*> operands) {
  double bytes = 0;
  for (const Array* x : operands) {
    double elements = 1;
    for (const Axis& axis : x->axes()) elements *= axis.count;
    bytes += elements * x->element_bytes();
  }
  return bytes > 16 << 20;
}

Tensor<void> tensor_of(const Array& x) {
  const auto rank = static_cast<int>(x.axes().size());
  if (rank > CLIFFLESS_MAX_RANK)
    refuse(PyExc_ValueError, "{} has {} axes, past the limit of {}", x.name(), rank,
           int{CLIFFLESS_MAX_RANK});
  cliffless_tensor raw{x.data(), x.element_bytes(), rank, {}, {}};
  std::ranges::transform(x.axes(), raw.extents, &Axis::count);
  std::ranges::transform(x.axes(), raw.strides, &Axis::stride);
  return Tensor<void>(raw);
}

void transpose_stack(const Stack& from, const Stack& to, std::uintptr_t stream) {
  const bool conjugates = from.array.is_conjugated() != to.array.is_conjugated();
  const cliffless_type type = conjugates ? number_type(to.array) : movable_type(to.array);
  const WithoutGil released;
  const Context context = context_of(to.array.device(), stream);
  for_each_part(std::array{from, to}, {type, type}, [&](const auto& views) {
    detail::throw_if_failed(cliffless_transpose(context.raw(), &views[0], &views[1], nullptr));
  });
}

}  // namespace

cliffless_type number_type(const Array& x) {
  using enum dlpack::Kind;
  const auto is = [&x](dlpack::Kind kind, std::uint8_t bits) {
    return x.element() == dlpack::Element{kind, bits, 1};
  };
  if (is(floating, 32)) return CLIFFLESS_F32;
  if (is(floating, 64)) return CLIFFLESS_F64;
  if (is(floating, 16)) return CLIFFLESS_F16;
  if (is(brain_floating, 16)) return CLIFFLESS_BF16;
  if (is(complex, 64)) return CLIFFLESS_C64;
  if (is(complex, 128)) return CLIFFLESS_C128;
  refuse(
      PyExc_TypeError,
      "{} is {}, and products take float32, float64, float16, bfloat16, complex64 and complex128",
      x.name(), x.dtype());
}

std::vector<std::int64_t> product_shape(const Array& a, const Array& b) {
  require_alike(a, b);
  number_type(a);
  require_axes(a, 1);
  require_axes(b, 1);
  const Stack left = left_factor(a);
  const Stack right = right_factor(b);
  const auto refuse_shapes = [&](const char* reason, std::int64_t of_a, std::int64_t of_b) {
    refuse(PyExc_ValueError, "a has the shape {} and b has {}: {}", as_tuple(a.counts()),
           as_tuple(b.counts()), nb::str(reason).format(of_a, of_b));
  };
  if (left.cols.count != right.rows.count)
    refuse_shapes("{} columns do not match {} rows", left.cols.count, right.rows.count);

  const std::size_t batch_axes = std::max(left.batch.size(), right.batch.size());
  std::vector<std::int64_t> shape;
  shape.reserve(batch_axes + 2);
  for (std::size_t depth = batch_axes; depth-- > 0;) {
    const std::int64_t of_a = left.batch_axis(depth).count;
    const std::int64_t of_b = right.batch_axis(depth).count;
    if (of_a != of_b && of_a != 1 && of_b != 1)
      refuse_shapes("batches of {} and {} do not broadcast", of_a, of_b);
    shape.push_back(of_a == 1 ? of_b : of_a);
  }
  if (!is_vector(a)) shape.push_back(left.rows.count);
  if (!is_vector(b)) shape.push_back(right.cols.count);
  return shape;
}

bool multiply(const Array& a, const Array& b, const Array& out, const ProductOptions& given,
              std::uintptr_t stream, nb::handle framework) {
  const auto& [alpha, beta, bias, activation, split] = given;
  require_shape(out, product_shape(a, b));
  const cliffless_type type = number_type(a);
  const cliffless_type out_type = result_type(a, out);
  const Stack result = Stack::of(out, !is_vector(a), !is_vector(b));
  auto options = cliffless_gemm_defaults();
  options.alpha = scalar_of(alpha, "alpha", a);
  options.beta = scalar_of(beta, "beta", a);
  options.activation = activation;
  options.precision = split ? CLIFFLESS_PRECISION_SPLIT : CLIFFLESS_PRECISION_PLAIN;
  if (activation != CLIFFLESS_ACTIVATION_NONE && a.is_complex())
    refuse(PyExc_TypeError, "a is {}, and an activation needs real numbers", a.dtype());
  cliffless_view bias_view;
  if (!bias.is_none()) {
    const auto& vector = nb::cast<const Array&>(bias);
    require_alike(vector, out);
    bias_view = bias_vector(vector, a, b, result).matrix(out_type);
    options.bias = &bias_view;
    if (out.may_overlap(vector)) return false;
  }
  if (out.may_overlap(a) || out.may_overlap(b)) return false;

  Lender lender(framework, out.device());
  const bool borrows = out.device() != on_host && may_need_much_scratch({&a, &b, &out});
  const Allocator allocator = borrows ? lender.allocator() : Allocator{};
  try {
    const WithoutGil released;
    const Context context = context_of(out.device(), stream, allocator);
    for_each_part(std::array{left_factor(a), right_factor(b), result}, {type, type, out_type},
                  [&](const auto& views) {
                    detail::throw_if_failed(
                        cliffless_gemm(context.raw(), &views[0], &views[1], &views[2], &options));
                  });
  } catch (const Error&) {
    lender.throw_if_failed();
    throw;
  }
  lender.throw_if_failed();
  return true;
}

std::vector<std::int64_t> transposed_shape(const Array& a) {
  require_axes(a, 2);
  std::vector<std::int64_t> shape = a.counts();
  std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

bool transpose(const Array& a, const Array& out, std::uintptr_t stream) {
  require_shape(out, transposed_shape(a));
  require_alike(a, out);
  if (out.may_overlap(a) && !is_same_view(a, out)) return false;
  transpose_stack(Stack::of(a), Stack::of(out), stream);
  return true;
}

bool permute(const Array& a, const std::vector<std::int32_t>& axes, const Array& out,
             std::uintptr_t stream) {
  std::vector<std::int64_t> shape(axes.size());
  std::ranges::transform(axes, shape.begin(),
                         [counts = a.counts()](int axis) { return counts.at(axis); });
  require_shape(out, shape);
  require_alike(a, out);
  const Tensor<void> from = tensor_of(a), to = tensor_of(out);
  if (out.may_overlap(a) || out.is_conjugated()) return false;
  const WithoutGil released;
  cliffless::permute(context_of(out.device(), stream), from, axes, to);
  return true;
}

void copy(const Array& from, const Array& to, std::uintptr_t stream) {
  require_shape(to, from.counts());
  require_alike(from, to);
  const auto stack = [](const Array& x) {
    return Stack::of(x, x.axes().size() > 1, !x.axes().empty());
  };
  Stack source = stack(from);
  std::swap(source.rows, source.cols);
  transpose_stack(source, stack(to), stream);
}

}  // namespace cliffless::python
