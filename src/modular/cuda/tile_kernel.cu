#include "modular/cuda/kernels.hpp"
#include "modular/cuda/warp.cuh"
#include "modular/plan.hpp"

namespace cliffless::cuda {
namespace {

template <int blocks>
__global__ void __launch_bounds__(plan::most_tile_warps* Warp::members, 1)
    modular_by_tile(const __grid_constant__ modular::TileWork work) {
  if (work.problem.modulus.data[0] % 2 == 0) return;
  constexpr modular::RowLayout layout{blocks};
  for (int i = static_cast<int>(threadIdx.x); i < modular::ReductionMatrix::limbs(layout);
       i += static_cast<int>(blockDim.x))
    Warp::limbs_in(0)[i] = modular::ReductionMatrix::limb_at(i, layout, work.constants.memory);
  __syncthreads();
  // Neighbouring tiles go to different blocks, which spreads a last, partial wave evenly.
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x) / Warp::members, 0);
  modular::compute_tiles<Warp, blocks>(work, 0, modular::tile_memory_limbs(layout, warp),
                                       warp * gridDim.x + blockIdx.x,
                                       blockDim.x / Warp::members * gridDim.x);
}

}  // namespace

TileKernel tile_kernel(int limbs) {
  constexpr std::array all = {modular_by_tile<1>, modular_by_tile<2>, modular_by_tile<3>,
                              modular_by_tile<4>};
  static_assert(all.size() * modular::block_limbs == modular::most_tile_limbs);
  return all.at(limbs / modular::block_limbs - 1);
}

}  // namespace cliffless::cuda
