#pragma once

#include <array>

#include "device/mma/shapes.hpp"

namespace cliffless::plan {

/// The passes that shared memory needs for one warp-wide access to these byte addresses.
int wavefronts(const std::array<int, warp_size>& addresses, int element_bytes);

}  // namespace cliffless::plan
