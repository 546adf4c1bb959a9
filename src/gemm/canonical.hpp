// The forms in which a product can be put to any algorithm. api/gemm_problem.cpp has merged its
// batch dimensions and oriented it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "gemm/packed/plan.hpp"

namespace cliffless::plan {

enum class Form : std::uint8_t {
  as_given,
  folded,    ///< a batch that shares an operand becomes more rows or columns of one product
  gathered,  ///< a strided vector, which every block reads, is first copied to scratch memory
};

inline constexpr std::array all_forms = {Form::as_given, Form::folded, Form::gathered};
inline constexpr std::array form_names = {"as-given", "folded", "gathered"};

struct Formed {
  GemmProblem problem;
  std::optional<LineCopy> gather = std::nullopt;
  std::size_t scratch_bytes = 0;  ///< for that copy: a multiple of 256
};

/// None if the form does not apply. `scratch` may be null for a plan.
std::optional<Formed> in_form(Form form, const GemmProblem& problem, const char* scratch);

}  // namespace cliffless::plan
