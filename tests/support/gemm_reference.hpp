#pragma once

#include <string>

#include "support/elements.hpp"
#include "support/gemm_case.hpp"
#include "support/operand.hpp"

namespace cliffless::test {

/// Compares `result`, c's memory after the call, with a plain product in higher precision, and all
/// that lies around the view with c's image. Describes what is wrong, or returns "".
std::string find_errors(const GemmCase& gemm_case, const Operand& a, const Operand& b,
                        const Operand& c, Elements result);

}  // namespace cliffless::test
