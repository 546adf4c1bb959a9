// Static libraries, as GNU ar and llvm-ar write them.
#pragma once

#include <string_view>
#include <vector>

#include "binary/bytes.hpp"

namespace cliffless::binary {

struct Member {
  std::string_view name;
  Bytes content;
};

bool is_archive(Bytes file);

/// Without the archive's own tables.
std::vector<Member> members_of(Bytes archive);

}  // namespace cliffless::binary
