// What the two kinds of kernel share. The arithmetic itself is in src/modular.
#pragma once

#include <utility>

#include "modular/batch.hpp"
#include "modular/cuda/kernels.hpp"
#include "modular/plan.hpp"

namespace cliffless::cuda {

template <class Ring>
__device__ __forceinline__ void run_group(Ring& ring, const modular::Work& work, bool is_secret,
                                          std::int64_t first_index) {
  constexpr int members = Ring::ThreadGroup::members;
  constexpr int groups = plan::modular_threads / members;
  const auto report_zero_modulus = [&](std::int64_t index) {
    // The status starts as −1, the greatest without a sign.
    auto* status = reinterpret_cast<unsigned long long*>(work.problem.status);
    if (status != nullptr) atomicMin(status, first_index + index);
  };
  // A shuffle tells the compiler that a warp's lanes all have the same item.
  const unsigned group = members == 1 ? threadIdx.x : __shfl_sync(~0U, threadIdx.x / members, 0);
  modular::compute_items(ring, work, is_secret, blockIdx.x * groups + group, gridDim.x * groups,
                         report_zero_modulus);
}

/// Of `sizes`, the kernel that `instantiate` gives for `limbs`.
template <auto sizes, class Instantiate>
ModularKernel kernel_among(int limbs, const Instantiate& instantiate) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    ModularKernel found = nullptr;
    ((found = sizes[i] == limbs ? instantiate(std::integral_constant<int, sizes[i]>()) : found),
     ...);
    return found;
  }(std::make_index_sequence<sizes.size()>());
}

}  // namespace cliffless::cuda
