#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "array.hpp"

namespace cliffless::python {

/// An array with a number in each row, the first of some rows, and their count. An array of one row
/// repeats it.
using Rows = std::tuple<const Array*, std::int64_t, std::int64_t>;

/// The operands are in the order of the library's function, and a prodmod's exponents follow its
/// values. Returns the status, or -1.
std::int64_t run_modular(const std::string& operation, const std::vector<Rows>& operands,
                         const Array* offsets, bool is_secret, bool is_signed, bool has_status,
                         int device, std::uintptr_t stream);

}  // namespace cliffless::python
