#include "modular/cuda/thread_kernels.cuh"

namespace cliffless::cuda {

template ModularKernel thread_kernel_of<ThreadLength::medium>(int limbs);

}  // namespace cliffless::cuda
