#pragma once

#include <vector>

#include "core/device.hpp"
#include "linalg/plan.hpp"

namespace cliffless::cuda {

void launch_linalg(const linalg::Launch& x, const Queue& queue);

std::vector<const void*> all_linalg_kernels();

}  // namespace cliffless::cuda
