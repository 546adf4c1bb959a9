#pragma once

#include <cstdint>

namespace cliffless::bench {

/// In bytes: of a workbench's memory, of each copy of a case's data, and of each operand in it.
inline constexpr std::int64_t operand_alignment = 256;

constexpr std::int64_t next_multiple(std::int64_t value, std::int64_t of) {
  return (value + of - 1) / of * of;
}

}  // namespace cliffless::bench
