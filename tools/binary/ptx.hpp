#pragma once

#include <string_view>
#include <vector>

namespace cliffless::binary {

/// The symbols of the kernels that a PTX module defines, as views of its text.
std::vector<std::string_view> kernels_in_ptx(std::string_view text);

}  // namespace cliffless::binary
