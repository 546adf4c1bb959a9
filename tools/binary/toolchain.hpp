// What a cubin says about how it was compiled.
#pragma once

#include <set>
#include <string_view>

#include "binary/elf.hpp"
#include "binary/kernel.hpp"

namespace cliffless::binary {

class Toolchain {
 public:
  explicit Toolchain(const Elf& cubin);

  [[nodiscard]] Architecture architecture() const { return architecture_; }
  [[nodiscard]] Build build_of(std::string_view function) const;

 private:
  Architecture architecture_;
  bool is_unoptimised_ = false;
  std::set<std::string_view> debugged_;  ///< a linked cubin may mix builds
};

}  // namespace cliffless::binary
