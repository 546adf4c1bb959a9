// 64-bit little-endian ELF: the format of host programs, and of cubins too.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "binary/bytes.hpp"

namespace cliffless::binary {

struct Section {
  std::string_view name;
  std::uint32_t type = 0;
  std::uint64_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
};

struct Symbol {
  std::string_view name;
  bool is_function = false;
  std::uint8_t other = 0;
  std::uint32_t section = 0;  ///< 0 if it is in none
  std::uint64_t value = 0;
  std::uint64_t size = 0;
};

bool is_elf(Bytes file);

/// Its names and contents are views of the file.
class Elf {
 public:
  explicit Elf(Bytes file);

  [[nodiscard]] bool is_cubin() const { return file_.read<std::uint16_t>(18) == EM_CUDA; }
  [[nodiscard]] bool is_relocatable() const { return file_.read<std::uint16_t>(16) == ET_REL; }
  [[nodiscard]] int abi_version() const { return file_.read<std::uint8_t>(EI_ABIVERSION); }
  [[nodiscard]] std::uint32_t flags() const { return file_.read<std::uint32_t>(48); }
  [[nodiscard]] Bytes file() const { return file_; }

  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] const Section& section(std::uint64_t index) const;
  [[nodiscard]] Bytes content(const Section& section, const char* what) const;
  /// Empty if there is no such section.
  [[nodiscard]] Bytes content(std::string_view name, const char* what) const;
  [[nodiscard]] std::vector<Symbol> symbols() const;

 private:
  Bytes file_;
  std::vector<Section> sections_;
};

}  // namespace cliffless::binary
