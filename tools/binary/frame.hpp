// Tells what a function's stack frame is for. Its size alone does not: spills, arrays, printf's
// arguments, saved registers and the slow paths of sin and cos all live there.
#pragma once

#include <cstdint>
#include <vector>

#include "binary/kernel.hpp"
#include "binary/sass.hpp"

namespace cliffless::binary {

struct CodeRange {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

struct Frame {
  std::int64_t bytes = 0;
  std::vector<std::uint64_t> marked_spills;  ///< positions of instructions
  bool spills_are_marked = true;             ///< whether the compiler would have marked them
  std::vector<CodeRange> library_code;       ///< routines of the math library in its section
  bool has_double_trig = false;              ///< one of them is the slow path of sin and cos
  bool calls_printf = false;
  bool is_at_register_cap = false;
};

LocalMemory explain_frame(Frame frame, const CodeScan& code);

}  // namespace cliffless::binary
