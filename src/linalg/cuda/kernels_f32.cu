#include "linalg/cuda/kernel.cuh"

namespace cliffless::cuda {

template LinalgKernels linalg_kernels<float>();

}  // namespace cliffless::cuda
