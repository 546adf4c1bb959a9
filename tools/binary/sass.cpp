#include "binary/sass.hpp"

#include <algorithm>
#include <array>

namespace cliffless::binary {
namespace {

constexpr std::uint64_t stack_pointer = 1;  // R1

/// Every single-precision trigonometric function starts by multiplying with 2/π.
constexpr std::uint64_t two_over_pi = 0x3f22f983;

/// U8, S8, U16, S16, 32, 64, 128 and U.128.
constexpr std::array<int, 8> widths = {1, 1, 2, 2, 4, 8, 16, 16};

constexpr std::uint64_t bits(std::uint64_t word, int first, int count) {
  return (word >> first) & ((std::uint64_t{1} << count) - 1);
}

constexpr std::int32_t signed_24_bits(std::uint64_t word, int first) {
  return static_cast<std::int32_t>(bits(word, first, 24) << 8) >> 8;
}

/// sm_70 and newer: 128 bits an instruction.
CodeScan scan_volta(Bytes code) {
  constexpr std::uint64_t ldl = 0x183;
  constexpr std::uint64_t stl = 0x187;
  CodeScan scan;
  for (std::uint64_t position = 0; position + 16 <= code.size(); position += 16) {
    const auto low = code.read<std::uint64_t>(position);
    if (bits(low, 32, 32) == two_over_pi) ++scan.float_trig_calls;
    const std::uint64_t opcode = bits(low, 0, 9);
    if (opcode != ldl && opcode != stl) continue;
    const auto high = code.read<std::uint64_t>(position + 8);
    const bool adds_uniform_register = bits(high, 27, 1) != 0;
    scan.accesses.push_back(
        {.position = position,
         .is_load = opcode == ldl,
         .is_last_use = opcode == ldl && bits(high, 20, 3) == 3,
         .is_indexed = bits(low, 24, 8) != stack_pointer || adds_uniform_register,
         .slot = signed_24_bits(low, 40),
         .bytes = widths[bits(high, 9, 3)]});
  }
  return scan;
}

/// sm_50 to sm_62: 64 bits an instruction, with a word for the scheduler before every three.
CodeScan scan_maxwell(Bytes code) {
  constexpr std::uint64_t ldl = 0xef40 >> 3;
  constexpr std::uint64_t stl = 0xef50 >> 3;
  CodeScan scan;
  for (std::uint64_t position = 0; position + 8 <= code.size(); position += 8) {
    if (position % 32 == 0) continue;
    const auto word = code.read<std::uint64_t>(position);
    if (bits(word, 20, 32) == two_over_pi) ++scan.float_trig_calls;
    const std::uint64_t opcode = bits(word, 51, 13);
    if (opcode != ldl && opcode != stl) continue;
    scan.accesses.push_back({.position = position,
                             .is_load = opcode == ldl,
                             .is_last_use = opcode == ldl && bits(word, 44, 2) == 1,
                             .is_indexed = bits(word, 8, 8) != stack_pointer,
                             .slot = signed_24_bits(word, 20),
                             .bytes = widths[bits(word, 48, 3)]});
  }
  return scan;
}

}  // namespace

CodeScan scan_code(Bytes code, int sm) {
  if (sm >= 70) return scan_volta(code);
  return sm >= 50 ? scan_maxwell(code) : CodeScan();
}

InstructionMix mix_of(Bytes code, int sm) {
  constexpr std::uint64_t ldg = 0x181;
  constexpr std::uint64_t ffma = 0x023;
  constexpr std::uint64_t dfma = 0x02b;
  // LDGSTS, UTMALDG, UBLKCP, IMMA, HMMA, DMMA and HGMMA.
  constexpr auto pipelined =
      std::to_array<std::uint64_t>({0x1ae, 0x1b4, 0x1ba, 0x037, 0x03c, 0x03f, 0x1f0});
  InstructionMix mix;
  for (std::uint64_t position = 0; sm >= 70 && position + 16 <= code.size(); position += 16) {
    const std::uint64_t opcode = bits(code.read<std::uint64_t>(position), 0, 9);
    ++mix.instructions;
    if (opcode == ffma || opcode == dfma) ++mix.fmas;
    if (opcode == ldg) mix.load_bytes += widths[bits(code.read<std::uint64_t>(position + 8), 9, 3)];
    mix.is_pipelined |= std::ranges::count(pipelined, opcode) > 0;
  }
  return mix;
}

}  // namespace cliffless::binary
