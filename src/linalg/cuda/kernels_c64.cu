#include "linalg/cuda/kernel.cuh"

namespace cliffless::cuda {

template LinalgKernels linalg_kernels<Complex<float>>();

}  // namespace cliffless::cuda
