#include "gemm/direct/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves, and for wider types.
constexpr std::array<Term<>, 22> terms = {{
    {all, "launch", {1.59, 1.6}},
    {all, "launch with a beta", {0.299, 0.352}},
    {all, "pointers", {0.174, 0.179}},
    {all, "slices", {0.0049, 0.00644}},
    {all, "rounds of the last block", {0.00234, 0.000941}},
    {all, "lines of the last wave", {0.000107, 3.51e-05}},
    {memory, "bytes", {2.96e-07, 3.19e-07}},
    {memory, "bytes of c", {2.51e-07, 6.95e-09}},
    {memory, "bytes of padding", {2.59e-07, 2.85e-07}},
    {cache, "sectors", {0.000256, 0.000284}},
    {cache, "sectors of c", {1.88e-05, 1.39e-05}},
    {cache, "ragged sectors of c", {2.09e-05, 1.32e-05}},
    {cache, "tiles that share a line", {8.48e-06, 1.04e-05}},
    {issue, "blocks", {0.000191, 0.000192}},
    {issue, "warps", {0.0211, 0.0192}},
    {issue, "loads", {0.000396, 0.000167}},
    {issue, "lines", {0.00015, 0.000282}},
    {issue, "sums", {0.00598, 0.00683}},
    {waiting, "blocks", {0.158, 0.197}},
    {waiting, "rounds", {0.543, 0.458}},
    {waiting, "loads", {0.00499, 0.0114}},
    {waiting, "loads of pointers", {0.186, 0.254}},
}};

// Past these another kernel is always quicker.
constexpr double most_tiles = 1 << 17;
constexpr double most_depth = 1 << 23;  ///< of all tiles together
constexpr int longest_k = 4096;
constexpr int most_sliced_warps = 1 << 15;

/// The kernel knows one dimension of a batch, and finds its way within a matrix by 32 bits.
bool has_simple_addresses(const GemmProblem& problem) {
  const auto fits = [&](const Operand& x, double rows, double cols) {
    constexpr int overhang = 4;  // of the lanes, past the end of k
    const double elements =
        (rows + overhang) * std::abs(x.row_stride) + (cols + overhang) * std::abs(x.col_stride);
    return elements * size_of(problem.type) <= std::numeric_limits<int>::max();
  };
  return problem.batch.dims <= 1 && fits(problem.a, problem.m, problem.k) &&
         fits(problem.b, problem.k, problem.n) && fits(problem.c, 0, 0);
}

/// As the compiled kernels' registers allow.
int resident_warps(Tile tile, int bytes) {
  if (tile.cols == 8) return bytes == 8 ? 16 : 32;
  return bytes == 2 ? 20 : 16;
}

/// What a warp's load of 8 rows or columns by 4 of k touches.
struct Footprint {
  Footprint(std::int64_t side_stride, std::int64_t k_stride, double side, int bytes) {
    const bool follows_k = std::abs(k_stride) < std::abs(side_stride);
    const double segments = follows_k ? std::min(side, 8.0) : 4;
    const double run_bytes = (follows_k ? 4 : std::min(side, 8.0)) * bytes;
    const double apart = 1.0 * std::abs(follows_k ? side_stride : k_stride) * bytes;
    const bool is_aligned = std::fmod(apart, run_bytes) == 0;
    const auto pieces_of = [&](double piece) {
      const double of_run =
          is_aligned ? std::ceil(run_bytes / piece) : 1 + (run_bytes - bytes) / piece;
      return std::min(segments * of_run, 1 + segments * apart / piece);
    };
    lines = pieces_of(128);
    sectors = follows_k ? segments * run_bytes / 32 : pieces_of(32);  // later loads take the rest
  }

  double lines, sectors;
};

}  // namespace

std::vector<DirectPlan> direct_plans(const GemmProblem& problem, const Card& card) {
  std::vector<DirectPlan> plans;
  if (!card.plans_for_latency || problem.k == 0 || problem.k > longest_k ||
      !has_simple_addresses(problem))
    return plans;
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  for (int index = 0; index < std::ssize(direct_tiles); ++index) {
    const Tile tile = direct_tiles[index];
    const double down = std::ceil(m / tile.rows), across = std::ceil(n / tile.cols);
    const double count = down * across * batch;
    const bool divides_exactly = count * std::max(down, across) <= std::numeric_limits<int>::max();
    if (count > most_tiles || count * k > most_depth || !divides_exactly) continue;
    DirectPlan plan{.tile = index,
                    .row_tiles = static_cast<int>(down),
                    .col_tiles = static_cast<int>(across),
                    .tiles = static_cast<int>(count)};
    int last_depth = 0;
    for (int k_slices = 1; k_slices <= direct_max_warps; k_slices *= 2) {
      plan.slice_depth = static_cast<int>(round_up(ceil_div(problem.k, k_slices), 8));
      if (std::exchange(last_depth, plan.slice_depth) == plan.slice_depth) break;
      plan.k_slices = static_cast<int>(ceil_div(problem.k, plan.slice_depth));
      plan.tiles_per_block =
          std::clamp(ceil_div(plan.tiles, card.multiprocessors), 1, std::max(4 / plan.k_slices, 1));
      plans.push_back(plan);
      if (2 * k_slices * plan.tiles > most_sliced_warps) break;
    }
  }
  return plans;
}

Estimate<22> estimate(const GemmProblem& problem, const DirectPlan& plan, const Card& card) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const int bytes = size_of(problem.type);
  const Tile tile = direct_tiles[plan.tile];
  const int warps = plan.tiles_per_block * plan.k_slices;
  const auto [blocks, waves] = Load(ceil_div(plan.tiles, plan.tiles_per_block), 0,
                                    resident_warps(tile, bytes) / warps, card);
  const double own_tiles = blocks * plan.tiles_per_block;

  // Of one tile.
  const Footprint a(problem.a.row_stride, problem.a.col_stride, m, bytes);
  const Footprint b(problem.b.col_stride, problem.b.row_stride, n, bytes);
  const double steps = std::ceil(k / 4);
  const double loads = steps * (tile.rows + tile.cols) / 8;
  const double lines = steps * (tile.rows * a.lines + tile.cols * b.lines) / 8;
  const double rows = m / plan.row_tiles, cols = n / plan.col_tiles;
  const double sectors =
      steps * (std::ceil(rows / 8) * a.sectors + std::ceil(cols / 8) * b.sectors);
  const double c_sectors = cols * std::ceil(rows / 8) * std::ceil(bytes / 4.0);
  const bool is_ragged = problem.c.col_stride * bytes % 32 != 0;
  const double rounds = ceil_div(plan.slice_depth, direct_depth_in_flight);
  const double sums = 1.0 * tile.rows * tile.cols / warp_size;

  return {&terms,
          bytes == 2 ? 0 : 1,
          {1,
           once_if(!problem.beta.is(0)),
           once_if(problem.c.indirect),
           (plan.k_slices - 1) * sums,
           rounds,
           own_tiles * lines / waves,
           moved_bytes,
           batch * m * n * bytes,
           padding_bytes(problem),
           own_tiles * sectors,
           own_tiles * c_sectors,
           is_ragged ? own_tiles * c_sectors : 0,
           1.0 * std::max(plan.row_tiles, plan.col_tiles),
           blocks,
           blocks * warps,
           own_tiles * loads,
           own_tiles * lines,
           blocks * warps * sums,
           waves,
           waves * rounds,
           waves * loads / plan.k_slices,
           problem.c.indirect ? waves : 0}};
}

std::optional<DirectPlan> plan_direct(const GemmProblem& problem, const Card& card) {
  std::vector<DirectPlan> plans = direct_plans(problem, card);
  if (plans.empty()) return std::nullopt;
  for (DirectPlan& plan : plans) plan.microseconds = estimate(problem, plan, card).microseconds();
  return std::ranges::min(plans, {}, &DirectPlan::microseconds);
}

std::string describe(const DirectPlan& plan) {
  const Tile tile = direct_tiles[plan.tile];
  return fmt::format("a block takes {} tiles of {}x{}; sliced-K: {}", plan.tiles_per_block,
                     tile.rows, tile.cols, plan.k_slices);
}

}  // namespace cliffless::plan
