#include "modular/cuda/jobs_kernel.cuh"
#include "modular/cuda/warp.cuh"
#include "modular/warp_arithmetic.hpp"

namespace cliffless::cuda {
namespace {

template <int limbs>
__global__ void __launch_bounds__(plan::modular_threads, 1)
    modular_job_by_warp(const __grid_constant__ modular::JobWork work) {
  const int each = modular::warp_memory_limbs(limbs, modular::job_slots(work.widest_window));
  modular::Residues<modular::WarpArithmetic<Warp, limbs>> ring(threadIdx.x / Warp::members * each,
                                                               false);
  run_job(ring, work);
}

}  // namespace

JobKernel warp_job_kernel(int limbs) {
  return kernel_among<plan::job_warp_limbs>(
      limbs, []<int size>(std::integral_constant<int, size>) { return modular_job_by_warp<size>; });
}

}  // namespace cliffless::cuda
