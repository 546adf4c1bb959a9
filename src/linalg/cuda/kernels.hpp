#pragma once

#include "linalg/plan.hpp"

namespace cliffless::cuda {

using LinalgKernels = std::array<void (*)(linalg::Arguments), linalg::kernels.size()>;

/// Each type has a file of its own.
template <class T>
LinalgKernels linalg_kernels();

}  // namespace cliffless::cuda
