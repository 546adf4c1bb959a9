// What the kernels share. The arithmetic itself is in src/modular.
#pragma once

#include <utility>

#include "modular/batch.hpp"
#include "modular/cuda/kernels.hpp"
#include "modular/plan.hpp"

namespace cliffless::cuda {

/// The number of the thread's group in the grid.
template <int members>
__device__ __forceinline__ unsigned own_group() {
  // A shuffle tells the compiler that a warp's lanes all have the same item.
  const unsigned group = members == 1 ? threadIdx.x : __shfl_sync(~0U, threadIdx.x / members, 0);
  return blockIdx.x * (plan::modular_threads / members) + group;
}

template <int members>
__device__ __forceinline__ unsigned all_groups() {
  return gridDim.x * (plan::modular_threads / members);
}

__device__ __forceinline__ void report_failure(const ModularProblem& problem, std::int64_t index) {
  // The status starts as −1, the greatest without a sign.
  auto* status = reinterpret_cast<unsigned long long*>(problem.status);
  if (status != nullptr) atomicMin(status, problem.first_index + index);
}

__device__ __forceinline__ void append(modular::Candidates list, unsigned index) {
  list.indices[atomicAdd(list.count, 1)] = index;
}

template <class Ring>
__device__ __forceinline__ void run_group(Ring& ring, const modular::Work& work, bool is_secret) {
  constexpr int members = Ring::ThreadGroup::members;
  if (work.is_for_even_modulus && work.problem.modulus.data[0] % 2 == 1) return;
  modular::compute_items(ring, work, is_secret, own_group<members>(), all_groups<members>(),
                         [&](std::int64_t index) { report_failure(work.problem, index); });
}

/// Of `sizes`, the kernel that `instantiate` gives for `limbs`.
template <auto sizes, class Instantiate>
auto kernel_among(int limbs, const Instantiate& instantiate) {
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    decltype(instantiate(std::integral_constant<int, sizes[0]>())) found = nullptr;
    ((found = sizes[i] == limbs ? instantiate(std::integral_constant<int, sizes[i]>()) : found),
     ...);
    return found;
  }(std::make_index_sequence<sizes.size()>());
}

}  // namespace cliffless::cuda
