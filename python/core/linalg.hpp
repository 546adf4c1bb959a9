#pragma once

#include <cstdint>
#include <tuple>

#include "array.hpp"

namespace cliffless::python {

/// a, b, pivots, result, reals and info, each an Array or None. Their shapes have been checked, and
/// the outputs are new. An axis that a vector or a number lacks is left out.
using LinalgArrays =
    std::tuple<nb::handle, nb::handle, nb::handle, nb::handle, nb::handle, nb::handle>;

/// upper, unit_diagonal, right_side, and a cliffless_system that applies to a.
using LinalgOptions = std::tuple<bool, bool, bool, int>;

/// Releases the GIL while the library works.
void run_linalg(int operation, const LinalgArrays& arrays, const LinalgOptions& given,
                std::uintptr_t stream);

}  // namespace cliffless::python
