// The persistent kernel; gemm/persistent/plan.hpp describes its blocks. threadIdx.y is the team.
#include <algorithm>

#include "core/cuda/launch.hpp"
#include "device/epilogue.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "device/ptx/warpgroup.cuh"
#include "device/ring.cuh"
#include "gemm/general/tasks.cuh"
#include "gemm/general/warp_extent.hpp"
#include "gemm/general/warp_sums.cuh"
#include "gemm/persistent/bulk_tile.cuh"
#include "gemm/persistent/launch.hpp"
#include "gemm/persistent/panel.cuh"
#include "gemm/persistent/warp_tile.cuh"

namespace cliffless::cuda {
namespace {

using plan::team_threads;
using plan::warp_size;

constexpr int teams = 2 + plan::multiplying_warps / plan::team_warps;
constexpr int mma_rows = plan::persistent_mma.rows, mma_cols = plan::persistent_mma.cols;
constexpr int most_mmas = plan::persistent_mmas;

struct Arguments {
  GemmProblem problem;  ///< transposed, as in the plan
  EpilogueArguments epilogue;
  plan::PersistentPlan plan;
  Tasks tasks;
};

/// What the teams hand each other.
struct Buffers {
  __device__ Buffers(const plan::PersistentPlan& plan, SharedAddress start)
      : start(start), panels(start + 2 * ptx::Barrier::bytes, plan.stages), c(start, 1) {}

  __device__ SharedAddress stage(const plan::PersistentPlan& plan) const {
    return start + plan::persistent_ring_at + panels.index() * plan.stage_bytes;
  }

  /// A word that says where c's block tile starts, which depends on its misalignment.
  __device__ SharedAddress c_origin() const {
    return start + plan::persistent_ring_at - plan::vector_bytes;
  }

  SharedAddress start;
  RingPlace panels;
  RingPlace c;  ///< full when it is ready for the sums, and empty when they are in it
};

/// A block moves on by one place in each round, or it might get every matrix's largest block tile.
template <class Visit>
__device__ __forceinline__ void for_each_task(const Arguments& args, const Visit& visit) {
#pragma unroll 1
  for (unsigned round = 0, place = blockIdx.x; round + place < args.tasks.count();
       round += gridDim.x, place = place + 1 == gridDim.x ? 0 : place + 1)
    visit(args.tasks.at(round + place));
}

template <class T>
__device__ __forceinline__ void load_panels(const Arguments& args, Buffers buffers) {
  using Layout = PanelLayout<T>;
  const GemmProblem& problem = args.problem;
  const plan::PersistentPlan& plan = args.plan;
  if (Epilogue<T>(args.epilogue).skips_product()) return;
  for_each_task(args, [&](const Task& task) {
    PanelLoader<T> a(plan.a, start_of<T>(problem.a, problem.batch, task.matrix, task.row, 0).corner,
                     task.rows);
    PanelLoader<T> b(plan.b, start_of<T>(problem.b, problem.batch, task.matrix, 0, task.col).corner,
                     task.cols);
    const auto fill_stage = [&](const auto& load) {
      buffers.panels.wait_until_empty();
      load(a, buffers.stage(plan));
      load(b, buffers.stage(plan) + plan.rows * Layout::pitch);
      buffers.panels.filled().arrive_after_copies();
      buffers.panels.advance();
    };
#pragma unroll 1
    for (int left = plan.whole_steps; left > 0; --left)
      fill_stage([](PanelLoader<T>& x, SharedAddress panel) { x.load_whole(panel); });
    if (plan.last_depth > 0)
      fill_stage(
          [&](PanelLoader<T>& x, SharedAddress panel) { x.load_last(panel, plan.last_depth); });
  });
  ptx::wait_for_async_copies();
}

/// Takes a block tile's steps from the ring. `add` gets the place of each MMA's depth in it.
template <class T, class Add>
__device__ __forceinline__ void walk_along_k(const plan::PersistentPlan& plan, Buffers& buffers,
                                             const Add& add) {
  using Layout = PanelLayout<T>;
  const auto take_step = [&](const auto& use) {
    buffers.panels.wait_until_full();
    use(buffers.stage(plan));
    buffers.panels.emptied().arrive();
    buffers.panels.advance();
  };
  // Unrolled, one MMA's loads and conversions hide behind the products of the one before.
#pragma unroll 1
  for (int left = plan.whole_steps; left > 0; --left) {
    take_step([&](SharedAddress stage) {
#pragma unroll
      for (int i = 0; i < Layout::mmas; ++i) add(stage + i * Layout::bytes);
    });
  }
  if (plan.last_depth == 0) return;
  take_step([&](SharedAddress stage) {
#pragma unroll 1
    for (int left = plan.last_depth; left > 0; left -= Layout::mma_depth, stage += Layout::bytes)
      add(stage);
  });
}

/// A second pass over a warp's part of c, since each size of warp tile would repeat its long code.
template <class T>
__device__ __forceinline__ void add_bias_and_activate(const Epilogue<T>& epilogue, SharedAddress c,
                                                      int pitch, const Task& task, WarpExtent rows,
                                                      WarpExtent cols) {
#pragma unroll 1
  for (int row = rows.first; row < rows.first + rows.mmas * mma_rows; row += 8) {
    WarpSums<T, 8, most_mmas * mma_cols> line({row, 8}, {cols.first, cols.mmas * mma_cols},
                                              [](int, int) { return 0; });
    auto fragment = line.in(c, pitch, task.rows, task.cols);
    fragment.template for_each<T>([](T& value, T element) { value = element; });
    epilogue.add_bias_and_activate(fragment, {task.row, task.col});
    epilogue.store(fragment);
  }
}

template <class T>
__device__ __forceinline__ void multiply(const Arguments& args, Buffers buffers, int team) {
  const plan::PersistentPlan& plan = args.plan;
  // The shuffle tells the compiler that a warp's lanes agree.
  const int scheduler = __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_size), 0);
  int turn = 0;
  const Epilogue<T> epilogue(args.epilogue);
  const auto wait_for_c = [&] {
    buffers.c.wait_until_full();
    return element_at<SharedAddress>(buffers.c_origin());
  };
  for_each_task(args, [&](const Task& task) {
    // Parts differ in size, so the warps take them in turn, and none falls behind.
    const int part = plan::part_for(team ^ turn % 2, (scheduler + turn / 2) % plan::team_warps);
    turn = (turn + 1) % plan::multiplying_warps;
    const auto [warp_row, warp_col] = plan.col_warps.divide(part);
    const WarpExtent rows = extent_for<mma_rows>(warp_row, plan.row_warps, task.rows);
    const WarpExtent cols = extent_for<mma_cols>(warp_col, plan.col_warps, task.cols);
    const auto walk = [&](const auto& add) {
      if (!epilogue.skips_product()) walk_along_k<T>(plan, buffers, add);
    };
    if (rows.mmas == 0 || cols.mmas == 0) {
      walk([](SharedAddress) {});
      wait_for_c();
    }
    with_constant<most_mmas>(rows.mmas, [&](auto row_mmas) {
      with_constant<most_mmas>(cols.mmas, [&](auto col_mmas) {
        PersistentWarpTile<T, decltype(row_mmas)::value, decltype(col_mmas)::value> tile(
            plan, rows.first, cols.first);
        walk([&](SharedAddress stage) { tile.add_products(stage); });
        auto sums = tile.rounded(task.cols);
        epilogue.scale(sums);
        sums.origin = wait_for_c();
        epilogue.add_c(sums);
        epilogue.store(sums);
      });
    });
    if (args.epilogue.has_bias_or_activation)
      add_bias_and_activate(epilogue, wait_for_c(), plan.c.row_pitch, task, rows, cols);
    ptx::fence_for_bulk_copies();
    buffers.c.emptied().arrive();
    buffers.c.advance();
  });
}

template <class T>
__device__ __forceinline__ void move_c(const Arguments& args, Buffers buffers) {
  for_each_task(args, [&](const Task& task) {
    const BulkTileMover<T> mover(
        args.plan.c, buffers.start + args.plan.c_at(),
        start_of_c<T>(args.problem, task.matrix, task.row, task.col).corner, task.rows, task.cols);
    if (!Epilogue<T>(args.epilogue).overwrites_c()) {
      ptx::wait_at_barrier<1, team_threads>();  // until the last block tile has left the buffer
      mover.load(buffers.c.filled());
    }
    if (threadIdx.x == 0) element_at<SharedAddress>(buffers.c_origin()) = mover.origin();
    buffers.c.filled().arrive();
    // The next lap starts when the sums are in the buffer.
    buffers.c.advance();
    buffers.c.wait_until_empty();
    mover.store();
  });
}

template <class T>
__global__ void __launch_bounds__(teams* team_threads, 1)
    persistent_gemm(const __grid_constant__ Arguments args) {
  if (!ptx::has_warpgroup_products) return;  // only sm_90a can pass registers between teams
  extern __shared__ __align__(128) char shared[];
  const Buffers buffers(args.plan, shared_address(shared));
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    buffers.panels.initialize(team_threads, plan::multiplying_warps * warp_size);
    buffers.c.initialize(team_threads, plan::multiplying_warps * warp_size);
  }
  __syncthreads();
  ptx::wait_for_earlier_kernels();

  const int team = __shfl_sync(~0U, static_cast<int>(threadIdx.y), 0);
  if (team == 0) {
    ptx::keep_registers<48>();
    load_panels<T>(args, buffers);
  } else if (team == 1) {
    ptx::keep_registers<48>();
    move_c<T>(args, buffers);
  } else {
    ptx::claim_registers<208>();
    multiply<T>(args, buffers, team - 2);
  }
}

}  // namespace

void launch_persistent(const GemmProblem& given, const plan::PersistentPlan& plan,
                       const Device& device, cudaStream_t stream) {
  const GemmProblem problem = transposed(given);
  const Arguments args{problem, problem, plan, Tasks(problem, plan.rows, plan.cols, 1)};
  launch(problem.type == Type::f32 ? persistent_gemm<float> : persistent_gemm<double>,
         {.blocks = std::min<std::int64_t>(args.tasks.count(), device.card.multiprocessors),
          .threads = team_threads,
          .shared_bytes = plan.shared_bytes,
          .overlaps = device.overlaps_launches,
          .teams = teams},
         stream, args);
}

std::vector<const void*> all_persistent_kernels() {
  return {reinterpret_cast<const void*>(persistent_gemm<float>),
          reinterpret_cast<const void*>(persistent_gemm<double>)};
}

}  // namespace cliffless::cuda
