// These throw Python's errors, and release the GIL while the library works.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "array.hpp"

namespace cliffless::python {

/// Throws unless products take it.
cliffless_type number_type(const Array& x);

/// By the rules of numpy.matmul. Throws if a and b cannot be multiplied.
std::vector<std::int64_t> product_shape(const Array& a, const Array& b);

/// alpha and beta as Python's numbers, the bias as an Array or None, a cliffless_activation, and
/// whether to split. One argument, as nanobind's quick calls take no None and at most eight.
using ProductOptions = std::tuple<nb::handle, nb::handle, nb::handle, int, bool>;

/// Returns false, having done nothing, if `out` may overlap an input. `framework` is asked for
/// scratch memory, but only by large calls on a GPU.
bool multiply(const Array& a, const Array& b, const Array& out, const ProductOptions& given,
              std::uintptr_t stream, nb::handle framework);

std::vector<std::int64_t> transposed_shape(const Array& a);

/// Returns false, having done nothing, if `out` may overlap `a` without being the same view.
bool transpose(const Array& a, const Array& out, std::uintptr_t stream);

/// Returns false, having done nothing, if `out` may overlap `a` or is conjugated. `a` must not be.
bool permute(const Array& a, const std::vector<std::int32_t>& axes, const Array& out,
             std::uintptr_t stream);

/// Between arrays of one shape that lie apart.
void copy(const Array& from, const Array& to, std::uintptr_t stream);

}  // namespace cliffless::python
