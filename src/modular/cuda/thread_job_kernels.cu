#include "modular/cuda/jobs_kernel.cuh"
#include "modular/thread_arithmetic.hpp"

namespace cliffless::cuda {
namespace {

template <int limbs>
__global__ void __launch_bounds__(plan::modular_threads, 1)
    modular_job_by_thread(const __grid_constant__ modular::JobWork work) {
  extern __shared__ modular::Limb slots[];
  modular::Residues<modular::ThreadArithmetic<limbs, plan::modular_threads>> ring(slots +
                                                                                  threadIdx.x);
  run_job(ring, work);
}

}  // namespace

JobKernel thread_job_kernel(int limbs) {
  return kernel_among<plan::thread_limbs>(limbs, []<int size>(std::integral_constant<int, size>) {
    JobKernel kernel = nullptr;
    if constexpr (size <= plan::most_job_thread_limbs) kernel = modular_job_by_thread<size>;
    return kernel;
  });
}

}  // namespace cliffless::cuda
