#include "modular/cuda/launch.hpp"

#include <algorithm>

#include "core/cuda/check.hpp"
#include "core/cuda/launch.hpp"
#include "device/mma/shapes.hpp"
#include "modular/cuda/kernels.hpp"

namespace cliffless::cuda {
namespace {

/// For one of plan::thread_limbs. In a header, this would have each file compile all the kernels.
ModularKernel thread_kernel(int limbs) {
  if (thread_length(limbs) == ThreadLength::small)
    return thread_kernel_of<ThreadLength::small>(limbs);
  if (thread_length(limbs) == ThreadLength::medium)
    return thread_kernel_of<ThreadLength::medium>(limbs);
  return thread_kernel_of<ThreadLength::large>(limbs);
}

}  // namespace

void ModularLauncher::begin(const ModularProblem& problem, cudaStream_t stream) const {
  if (problem.status != nullptr)
    check(cudaMemsetAsync(problem.status, 0xFF, sizeof *problem.status, stream), "set the status");
  if (plan_.table_bytes > 0) launch_work(problem, true, 0, stream);
}

void ModularLauncher::run(const ModularProblem& part, std::int64_t first_index,
                          cudaStream_t stream) const {
  for (std::int64_t first = 0; first < part.count; first += modular::most_items)
    launch_work(items_from(part, first, modular::most_items), false, first_index + first, stream);
}

void ModularLauncher::launch_work(const ModularProblem& problem, bool fills_table,
                                  std::int64_t first_index, cudaStream_t stream) const {
  modular::Work work{.problem = problem,
                     .items = static_cast<unsigned>(fills_table ? plan_.table_rows : problem.count),
                     .widest_window = plan_.widest_window,
                     .fills_table = fills_table};
  if (plan_.table_bytes > 0)
    work.table = {static_cast<modular::Limb*>(table_), plan_.table_window, plan_.table_rows};
  const int groups = plan::modular_threads / (plan_.by_warp ? plan::warp_size : 1);
  launch(plan_.by_warp ? warp_kernel(plan_.limbs, problem.secret_exponent)
                       : thread_kernel(plan_.limbs),
         {std::min<std::int64_t>(ceil_div(work.items, groups), plan_.most_blocks),
          plan::modular_threads, plan_.shared_bytes},
         stream, work, first_index);
}

std::vector<const void*> all_modular_kernels() {
  std::vector<const void*> all;
  all.reserve(plan::thread_limbs.size() + 2 * plan::warp_limbs.size());
  for (const int limbs : plan::thread_limbs)
    all.push_back(reinterpret_cast<const void*>(thread_kernel(limbs)));
  for (const int limbs : plan::warp_limbs) {
    for (const bool is_secret : {false, true})
      all.push_back(reinterpret_cast<const void*>(warp_kernel(limbs, is_secret)));
  }
  return all;
}

}  // namespace cliffless::cuda
