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

Grid grid_for(const plan::RingPlan& ring, std::int64_t items) {
  return {std::min(ceil_div(items, ring.groups_in_block()), ring.most_blocks),
          plan::modular_threads, ring.shared_bytes};
}

/// `table` has the ring's table_bytes.
modular::Work work_for(const ModularProblem& step, const plan::RingPlan& ring, void* table) {
  modular::Work work{step, static_cast<unsigned>(step.count), ring.widest_window};
  if (ring.table_bytes > 0)
    work.table = {static_cast<modular::Limb*>(table), ring.table_window, ring.table_rows};
  return work;
}

void launch_work(const modular::Work& work, const plan::RingPlan& ring, cudaStream_t stream) {
  if (work.items == 0) return;
  launch(ring.by_warp ? warp_kernel(ring.limbs, work.problem.secret_exponent)
                      : thread_kernel(ring.limbs),
         grid_for(ring, work.items), stream, work);
}

void launch_job(modular::JobWork work, const plan::RingPlan& ring, cudaStream_t stream) {
  work.widest_window = ring.widest_window;
  launch(ring.by_warp ? warp_job_kernel(ring.limbs) : thread_job_kernel(ring.limbs),
         grid_for(ring, work.problem.count), stream, work);
}

}  // namespace

void ModularLauncher::begin(const ModularProblem& problem, cudaStream_t stream) const {
  if (problem.status != nullptr)
    check(cudaMemsetAsync(problem.status, 0xFF, sizeof *problem.status, stream), "set the status");
  modular::Work work = work_for(problem, plan_.ring, kernel_scratch_);
  work.items = plan_.ring.table_rows;
  work.fills_table = true;
  launch_work(work, plan_.ring, stream);
}

void ModularLauncher::run(const ModularProblem& part, cudaStream_t stream) const {
  const std::int64_t most = plan_.steps.items_at_once();
  for (std::int64_t first = 0; first < part.count; first += most) {
    for (const ModularProblem& step : plan_.steps.of(items_from(part, first, most), rows_))
      run_step(step, stream);
  }
}

void ModularLauncher::run_step(const ModularProblem& step, cudaStream_t stream) const {
  switch (step.operation) {
    case ModularOperation::powmod: return run_powers(step, stream);
    case ModularOperation::is_probable_prime: return run_primality_tests(step, stream);
    case ModularOperation::prodmod:
      return launch_job({step}, plan::plan_ring(step, card_, 0), stream);
    case ModularOperation::addmod:
    case ModularOperation::mulmod: {
      const plan::RingPlan ring = plan::plan_ring(step, card_, 0);
      return launch_work(work_for(step, ring, nullptr), ring, stream);
    }
    case ModularOperation::invmod: {
      const auto [threads, limbs_each] = plan::plan_inverses(step, card_);
      const int bytes = threads * limbs_each * static_cast<int>(sizeof(modular::Limb));
      return launch(inverse_kernel(), {ceil_div(step.count, threads), threads, bytes}, stream, step,
                    limbs_each);
    }
  }
}

void ModularLauncher::run_powers(const ModularProblem& step, cudaStream_t stream) const {
  const plan::TilePlan& tiles = plan_.tiles;
  const ModularProblem tiled = items_from(step, 0, tiles.items_among(step.count));
  if (tiled.count > 0) {
    auto* memory = reinterpret_cast<modular::Limb*>(kernel_scratch_);
    const modular::TileConstants constants{memory, tiles.limbs};
    launch_job({.problem = {.count = constants.count(), .modulus = step.modulus},
                .job = modular::Job::tile_constants,
                .tile_constants = constants},
               plan::plan_tile_constants(tiles.limbs), stream);
    launch(tile_kernel(tiles.limbs),
           {tiles.blocks, tiles.warps * plan::warp_size, tiles.shared_bytes}, stream,
           {tiled, constants, constants.number(constants.count()), tiles.widest_window});
    // Only the device knows whether the modulus is odd.
    modular::Work instead = work_for(tiled, plan_.ring, nullptr);
    instead.is_for_even_modulus = true;
    launch_work(instead, plan_.ring, stream);
  }
  if (tiled.count == step.count) return;
  const ModularProblem rest = items_from(step, tiled.count, step.count);
  const plan::RingPlan ring = tiled.count > 0 ? plan::plan_ring(rest, card_, 0) : plan_.ring;
  launch_work(work_for(rest, ring, kernel_scratch_), ring, stream);
}

/// Each test leaves a list of those that passed it, so that no lane of the next one is idle.
void ModularLauncher::run_primality_tests(const ModularProblem& step, cudaStream_t stream) const {
  auto* counts = reinterpret_cast<unsigned*>(kernel_scratch_);
  const modular::Candidates sieved{counts, counts + 2};
  const modular::Candidates strong{counts + 1, sieved.indices + step.count};
  check(cudaMemsetAsync(counts, 0, 2 * sizeof *counts, stream), "clear the lists of candidates");
  const plan::RingPlan& ring = plan_.ring;
  launch(sieve_kernel(ring.by_warp),
         {ceil_div(step.count, ring.groups_in_block()), plan::modular_threads}, stream, step,
         sieved);
  launch_job({step, modular::Job::strong_tests, 1, sieved, strong}, ring, stream);
  launch_job({step, modular::Job::lucas_tests, 1, strong}, ring, stream);
}

std::vector<const void*> all_modular_kernels() {
  std::vector<const void*> all;
  const auto add = [&all](auto... kernels) {
    (all.push_back(reinterpret_cast<const void*>(kernels)), ...);
  };
  for (int limbs = modular::most_tile_limbs; limbs > 0; limbs -= modular::block_limbs)
    add(tile_kernel(limbs));
  add(inverse_kernel(), sieve_kernel(false), sieve_kernel(true));
  for (const int limbs : plan::thread_limbs) add(thread_kernel(limbs), thread_job_kernel(limbs));
  for (const int limbs : plan::warp_limbs)
    add(warp_kernel(limbs, false), warp_kernel(limbs, true), warp_job_kernel(limbs));
  std::erase(all, nullptr);
  return all;
}

}  // namespace cliffless::cuda
