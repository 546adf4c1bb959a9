// The records of a cubin's .nv.info sections, in which ptxas describes functions to the driver.
#pragma once

#include <cstdint>
#include <vector>

#include "binary/bytes.hpp"

namespace cliffless::binary {

struct Attribute {
  /// Those that we use. The first three are in .nv.info, and the rest in .nv.info.FUNCTION.
  enum class Id : std::uint8_t {
    frame_size = 0x11,        ///< a symbol's index, and bytes
    stack_size = 0x12,        ///< the same with all callees; only once linked
    registers = 0x2f,         ///< a symbol's index, and a count
    max_threads = 0x05,       ///< x, y and z
    externals = 0x0f,         ///< indices of the symbols that the driver provides
    required_threads = 0x10,  ///< x, y and z
    register_cap = 0x1b,
    toolkit = 0x37,  ///< 124 for CUDA 12.4
    barriers = 0x4c,
    annotations = 0x55,  ///< pairs of a kind and an instruction's offset
  };

  Id id;
  std::uint16_t value = 0;  ///< of a record that has no words
  Bytes payload;

  [[nodiscard]] std::size_t words() const { return payload.size() / 4; }
  [[nodiscard]] std::uint32_t word(std::size_t index) const {
    return payload.read<std::uint32_t>(4 * index);
  }
};

std::vector<Attribute> attributes_in(Bytes section);

}  // namespace cliffless::binary
