#include "modular/cuda/thread_kernels.cuh"

namespace cliffless::cuda {

template ModularKernel thread_kernel_of<ThreadLength::small>(int limbs);

}  // namespace cliffless::cuda
