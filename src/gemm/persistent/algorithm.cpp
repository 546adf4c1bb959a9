#include <algorithm>
#include <cmath>

#include "gemm/algorithm_of.hpp"
#include "gemm/general/plan.hpp"
#include "gemm/general/warp_extent.hpp"
#include "gemm/persistent/launch.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// The warps across a block tile's rows, and its longest sides.
struct Outline {
  int row_warps, rows, cols;
};

constexpr Outline outlines[] = {{2, 128, 128}, {2, 96, 128}, {2, 128, 96}, {2, 96, 96},
                                {2, 64, 128},  {4, 192, 64}, {4, 128, 64}, {1, 64, 256}};

/// The sizes that shared memory can have, in KiB. The rest is the L1 cache, in which loads wait.
constexpr std::array carve_outs = {164, 196, 228};

constexpr int least_stages = 2;
constexpr int usual_row_padding = 32;
constexpr int mma_multiplications =
    persistent_mma.rows * persistent_mma.cols * persistent_mma.depth;

PanelStrides strides_of(const GemmProblem& problem) {
  const int bytes = size_of(problem.type);
  return {problem.a.row_stride * bytes, problem.a.col_stride * bytes,
          has_dense_rows(problem.a, {problem.m, problem.k})};
}

/// Those that fit in the plan's shared_bytes.
int stages_beside(int c_bytes, const PersistentPlan& plan) {
  return std::min((plan.shared_bytes - persistent_ring_at - c_bytes) / plan.stage_bytes,
                  persistent_max_stages);
}

/// What the two warps of a scheduler do for one MMA's depth.
struct Work {
  double mmas = 0, fragments = 0;
};

Work busiest_work(const PersistentPlan& plan, int rows, int cols) {
  Work busiest;
  for (int scheduler = 0; scheduler < team_warps; ++scheduler) {
    Work work;
    for (const int team : {0, 1}) {
      const auto [warp_row, warp_col] = plan.col_warps.divide(part_for(team, scheduler));
      const int down = extent_for<persistent_mma.rows>(warp_row, plan.row_warps, rows).mmas;
      const int across = extent_for<persistent_mma.cols>(warp_col, plan.col_warps, cols).mmas;
      work.mmas += down * across;
      work.fragments += 2 * down + across;
    }
    if (work.mmas > busiest.mmas) busiest = work;
  }
  return busiest;
}

class Persistent {
 public:
  static constexpr const char* name = "persistent";
  static constexpr int configurations = std::size(outlines) * carve_outs.size();
  static constexpr int families = 2;

  static bool takes(const Request& request) {
    const GemmProblem& x = request.problem;
    return request.card.has_warpgroup_products && request.card.has_mma_for(x.type) &&
           (x.type == Type::f32 || x.type == Type::f64) &&
           std::min(x.m, x.n) >= persistent_mma.rows && x.k > 0 && x.k < max_steps &&
           x.c.row_stride == 1;
  }

  explicit Persistent(const Request& request)
      : problem_(transposed(request.problem)), card_(request.card) {}

  [[nodiscard]] std::optional<PersistentPlan> plan(int configuration) const {
    Digits digits(configuration);
    const int bytes = size_of(problem_.type);
    const Outline most = digits.pick(outlines);
    PersistentPlan plan{.rows = padded_part(problem_.m, most.rows, persistent_mma.rows),
                        .cols = padded_part(problem_.n, most.cols, persistent_mma.cols),
                        .row_warps = Divisor(most.row_warps),
                        .col_warps = Divisor(multiplying_warps / most.row_warps),
                        .whole_steps = static_cast<int>(problem_.k / (step_bytes / bytes)),
                        .last_depth = static_cast<int>(problem_.k % (step_bytes / bytes)),
                        .a = strides_of(problem_),
                        .b = strides_of(transposed(problem_))};
    plan.stage_bytes = (plan.rows + plan.cols) * panel_pitch(bytes);
    plan.shared_bytes = std::min((digits.pick(carve_outs) << 10) - reserved_shared_bytes,
                                 card_.shared_bytes_per_block);
    // Laying out c takes too long to do for each configuration.
    plan.stages = stages_beside(plan.rows * (plan.cols * bytes + usual_row_padding), plan);
    const int most_bytes = persistent_ring_at + least_stages * plan.stage_bytes +
                           most_bytes_for_tile_of_c(problem_, plan.rows, plan.cols);
    if (plan.stages < least_stages || most_bytes > card_.shared_bytes_per_block ||
        block_tiles_of(plan) > max_blocks)
      return std::nullopt;
    return plan;
  }

  void count(const PersistentPlan& plan, Features& features) const {
    const auto [m, n, k, batch, moved_bytes] = sizes_;
    const int bytes = size_of(problem_.type);
    const bool loads_c = !problem_.beta.is(0);
    const double block_tiles = block_tiles_of(plan);
    const double rounds = std::ceil(block_tiles / card_.multiprocessors);

    // Of one block.
    const double rows = m / ceil_div(problem_.m, plan.rows);
    const double cols = n / ceil_div(problem_.n, plan.cols);
    const double deep = rounds * std::ceil(k / persistent_mma.depth);
    const double steps = rounds * (plan.whole_steps + once_if(plan.last_depth > 0));
    const Work work = rounds > 1 ? mean_work(plan) : busiest_work(plan, plan.rows, plan.cols);
    const double even_mmas = deep * std::ceil(m / persistent_mma.rows) *
                             std::ceil(n / persistent_mma.cols) * batch / block_tiles / team_warps;
    const double panel_bytes = rounds * (rows + cols) * k * bytes;
    const auto copies = [](double side, bool follows_k) {
      return follows_k ? side : warp_size * std::ceil(side / warp_size);
    };
    const auto strided = [](const Operand& x) {
      return once_if(std::min(std::abs(x.row_stride), std::abs(x.col_stride)) > 1);
    };
    const double elements_of_c = rounds * rows * cols;
    const bool has_ends = problem_.c.row_stride * bytes % sector_bytes != 0 &&
                          (cols < n || problem_.c.row_stride != n);

    // The teams overlap these two better than resources do in the model.
    const double arithmetic = arithmetic_microseconds(
        even_mmas * team_warps * mma_multiplications * card_.multiprocessors, problem_.type, true,
        card_);
    const double traffic = (moved_bytes + padding_bytes_) / card_.rates.bytes_per_microsecond;

    features.family = problem_.type == Type::f64 ? 1 : 0;
    features.least_microseconds = arithmetic;
    features.add({{all, "launch", 1},
                  {all, "pointers", once_if(problem_.c.indirect)},
                  {all, "the longer of arithmetic and traffic", std::max(arithmetic, traffic)},
                  {all, "the shorter of them", std::min(arithmetic, traffic)},
                  {all, "elements of the last block tile", rows * cols},
                  {all, "block tiles", rounds},
                  {memory, "bytes", moved_bytes},
                  {memory, "bytes of c", batch * m * n * bytes},
                  {memory, "cuts within a sector", has_ends ? block_tiles * rows : 0},
                  {cache, "bytes", panel_bytes},
                  {cache, "bytes with little L1 cache",
                   plan.shared_bytes > carve_outs.end()[-2] << 10 ? panel_bytes : 0},
                  {cache, "strided elements",
                   rounds * k * (rows * strided(problem_.a) + cols * strided(problem_.b))},
                  {cache, "blocks that share a panel", rounds * std::max(m / rows, n / cols)},
                  {tensor_cores, "MMAs of the busiest scheduler", deep * work.mmas},
                  {tensor_cores, "MMAs of an average scheduler", even_mmas},
                  {tensor_cores, "fragments", deep * work.fragments},
                  {tensor_cores, "depth", deep},
                  {tensor_cores, "MMAs of last steps", rounds * plan.last_depth * work.mmas},
                  {tensor_cores, "steps", steps},
                  {tensor_cores, "block tiles", rounds},
                  {tensor_cores, "elements of c", elements_of_c},
                  {tensor_cores, "elements of c to add", loads_c ? elements_of_c : 0},
                  {issue, "copies",
                   steps * (copies(rows, plan.a.follows_k) + copies(cols, plan.b.follows_k))},
                  {issue, "steps", steps},
                  {waiting, "steps that are not loaded ahead", steps / (plan.stages - 1)},
                  {waiting, "elements of c", elements_of_c},
                  {waiting, "ends of lines", has_ends ? rounds * rows : 0},
                  {waiting, "loads of c", loads_c ? rounds : 0},
                  {waiting, "elements of c to load", loads_c ? elements_of_c : 0}});
  }

  [[nodiscard]] PersistentPlan completed(PersistentPlan plan) const {
    plan.c = lay_out_tile_of_c(problem_, plan.rows, plan.cols, team_threads);
    // Warps write whole MMAs of rows.
    plan.c.bytes = round_up(plan.rows * plan.c.row_pitch + vector_bytes, vector_bytes);
    plan.stages = std::max(stages_beside(plan.c.bytes, plan), least_stages);
    plan.shared_bytes = plan.c_at() + plan.c.bytes;
    return plan;
  }

  static void launch(const GemmProblem& problem, const PersistentPlan& plan, char* /*scratch*/,
                     const cuda::Queue& queue) {
    cuda::launch_persistent(problem, plan, queue.device, queue.stream);
  }

  static std::vector<const void*> kernels() { return cuda::all_persistent_kernels(); }

 private:
  [[nodiscard]] double block_tiles_of(const PersistentPlan& plan) const {
    return sizes_.batch * ceil_div(problem_.m, plan.rows) * ceil_div(problem_.n, plan.cols);
  }

  /// Over a matrix's block tiles, of which the last along each side are shorter.
  [[nodiscard]] Work mean_work(const PersistentPlan& plan) const {
    const auto lengths_and_shares = [](std::int64_t side, int most) {
      const double last = 1.0 / ceil_div(side, most);
      return std::array{std::pair(most, 1 - last),
                        std::pair(static_cast<int>((side - 1) % most + 1), last)};
    };
    Work mean;
    for (const auto& [rows, of_rows] : lengths_and_shares(problem_.m, plan.rows)) {
      for (const auto& [cols, of_cols] : lengths_and_shares(problem_.n, plan.cols)) {
        const Work work = busiest_work(plan, rows, cols);
        mean.mmas += of_rows * of_cols * work.mmas;
        mean.fragments += of_rows * of_cols * work.fragments;
      }
    }
    return mean;
  }

  const GemmProblem problem_;
  const Card& card_;
  Sizes sizes_{problem_};
  double padding_bytes_ = padding_bytes(problem_);
};

}  // namespace

extern constinit const Algorithm persistent_algorithm = algorithm_of<Persistent>();

}  // namespace cliffless::plan
