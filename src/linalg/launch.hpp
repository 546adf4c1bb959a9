#pragma once

#include "core/device.hpp"
#include "linalg/plan.hpp"

namespace cliffless::cuda {

void launch_linalg(const linalg::Launch& x, const Queue& queue);

}  // namespace cliffless::cuda
