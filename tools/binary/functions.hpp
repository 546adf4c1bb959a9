// Gathers what a cubin's sections say about each of its functions.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "binary/elf.hpp"
#include "binary/kernel.hpp"

namespace cliffless::binary {

/// One with a code section of its own. Without -rdc only kernels have one, and it holds a private
/// copy of all that they call.
struct Function {
  bool is_kernel = false;
  Kernel own;  ///< without its callees. But once linked, its registers and stack include theirs
  std::int64_t frame_bytes = 0;
  std::vector<std::uint32_t> callees;
};

/// By the index of their code sections.
using Functions = std::map<std::uint32_t, Function>;

Functions functions_in(const Elf& cubin);

}  // namespace cliffless::binary
