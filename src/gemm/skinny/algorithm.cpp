#include "gemm/skinny/algorithm.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves and for wider types along m; the same along k; and those four for vectors.
constexpr std::array<Term<8>, 27> terms = {{
    {all, "launch", {1.33, 0.941, 2.09, 3.24, 1, 0.613, 2.54, 3.77}},
    {all, "second kernel", {0, 0, 0.891, 0.897, 0, 0, 1.4, 0.786}},
    {all, "bytes of partial sums", {0, 0, 1.19e-06, 9.63e-07, 0, 0, 1.75e-06, 1.35e-06}},
    {all, "pointers", {0.37, 0.233, 0.321, 0.195, 0.48, 0.43, 0.978, 0.568}},
    {all, "steps of the last block", {1.24, 1.12, 0.0183, 0.0029, 0.175, 0.726, 0.0625, 0.018}},
    {memory,
     "bytes",
     {3.14e-07, 3.02e-07, 2.84e-07, 2.9e-07, 2.74e-07, 2.67e-07, 2.38e-07, 2.45e-07}},
    {memory, "ends of lines", {0.00451, 0.00302, 0.00129, 0.00198, 0, 0, 0, 0}},
    {cache,
     "bytes",
     {2.98e-06, 1.35e-06, 1.33e-05, 1.5e-05, 8.68e-06, 8.3e-06, 1.71e-05, 2.55e-05}},
    {cache, "lines", {0.00201, 0.00132, 0.00275, 0.00218, 0.00176, 0.000561, 0.00239, 0.00153}},
    {tensor_cores,
     "multiplications",
     {1.06e-06, 2.1e-06, 1.59e-07, 1.5e-06, 9.93e-07, 2.37e-06, 2.94e-06, 3.82e-06}},
    {tensor_cores,
     "multiplications by FMAs",
     {3.46e-06, 6.58e-06, 1.04e-05, 9.68e-06, 1.65e-06, 7.9e-06, 1.07e-05, 1e-05}},
    {issue, "warps", {0.0875, 0.0736, 0.0329, 0.0252, 0.0337, 0.00322, 0.025, 0.026}},
    {issue, "steps", {0.0195, 0.0107, 0.0118, 0.0273, 0.00304, 0.00339, 0.016, 0.0102}},
    {issue,
     "sums",
     {3.27e-05, 1.94e-06, 1.21e-05, 6.82e-05, 6.71e-05, 1.33e-05, 3.85e-05, 3.64e-05}},
    {issue, "folded sums", {0, 0, 0.000212, 0.000261, 0, 0, 0.000391, 0.000382}},
    {waiting, "blocks", {1.39, 1.78, 1.98, 1.08, 1.29, 1.19, 1.37, 0.303}},
    {waiting, "steps", {0.251, 0.0222, 1.18, 0.602, 2.11, 1.36, 0.782, 0.623}},
    {waiting,
     "bytes",
     {4.08e-05, 1.64e-05, 2.17e-06, 3.16e-07, 2.96e-06, 1.9e-05, 8.27e-06, 2.57e-06}},
    {waiting,
     "multiplications of a warp",
     {2.54e-05, 4.81e-05, 1.09e-05, 3.84e-05, 1.11e-05, 9.92e-05, 3.44e-05, 4.35e-05}},
    {waiting, "loads of c", {1.18, 0.288, 0.766, 0.732, 0.238, 0.0924, 0.603, 0.705}},
    {waiting, "loads of pointers", {0.893, 0.936, 1.13, 0.944, 0.899, 0.834, 0.986, 1.09}},
    {memory,
     "bytes of padding",
     {3.76e-08, 2.55e-07, 6.29e-07, 3.53e-07, 3.29e-07, 3.38e-07, 5.64e-07, 2.69e-07}},
    {issue, "warps that load c", {0.00311, 0.0101, 0.0213, 0.029, 0.0931, 0.0325, 0.028, 0.0192}},
    {memory,
     "bytes of c",
     {1.41e-08, 2.13e-08, 8.12e-08, 2.22e-08, 3.01e-07, 4.14e-08, 7.43e-07, 1.26e-07}},
    {all,
     "bytes of a first step",
     {2.92e-05, 2.16e-05, 1.93e-05, 1.14e-05, 5.78e-05, 3.32e-05, 1.66e-05, 8.87e-06}},
    {all,
     "multiplications of a last step",
     {2.03e-06, 1.66e-05, 1.47e-05, 1.09e-05, 1.36e-05, 5.76e-05, 7.69e-06, 3.84e-05}},
    {all,
     "bytes of a thin last wave",
     {2.04e-05, 5.7e-05, 5.57e-05, 4.33e-05, 5.82e-05, 8.41e-05, 0.0001, 5.99e-05}},
}};

int family_of(const GemmProblem& problem, bool is_along_k) {
  const bool has_vector = std::min(problem.m, problem.n) == 1;
  return int{!is_16_bit(problem.type)} + 2 * int{is_along_k} + 4 * int{has_vector};
}

}  // namespace

Estimate<27, 8> estimate(const GemmProblem& given, const SkinnyPlan& plan, const Card& card) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(given);
  const Tile tile = skinny_tiles[plan.tile];
  const bool loads_c = !given.beta.is(0);
  const bool is_along_k = plan.axis == Axis::k;
  const auto [blocks, waves] =
      Load(batch * plan.row_blocks * plan.col_blocks * plan.k_splits, plan.shared_bytes,
           skinny_resident_blocks(given.type, tile) * skinny_max_threads / plan.threads, card);
  const auto lines_of = [](const BlockTile& block_tile, int rows, int cols) {
    if (block_tile.copy == BlockTile::Copy::span) return 0;
    if (block_tile.copy == BlockTile::Copy::elements) return rows * cols / 4;
    return block_tile.lines_are_rows ? rows : cols;
  };

  // Of one block.
  const double warps = 1.0 * plan.threads / warp_size;
  const double steps = is_along_k ? ceil_div(plan.steps, plan.k_splits) : plan.steps;
  const double sums = 1.0 * plan.row_tiles.value() * tile.rows * plan.col_tiles.value() * tile.cols;
  const double multiplications = steps * sums * round_up(plan.depth, 4);
  const double c_tiles = is_along_k ? 1 : steps;
  const double b_tiles = is_along_k ? steps : 1;
  const double c_lines = c_tiles * lines_of(plan.c, plan.rows, plan.cols);
  const double lines = steps * lines_of(plan.a, plan.rows, plan.depth) +
                       b_tiles * lines_of(plan.b, plan.depth, plan.cols) + c_lines;
  const double bytes =
      size_of(given.type) *
      (plan.depth * (steps * plan.rows + b_tiles * plan.cols) + c_tiles * plan.rows * plan.cols);
  return {&terms,
          family_of(given, is_along_k),
          {1,
           once_if(plan.k_splits > 1),
           static_cast<double>(plan.scratch_bytes),
           once_if(given.c.indirect),
           steps,
           moved_bytes,
           plan.c.line_stride % sector_bytes != 0 ? blocks * c_lines : 0,
           blocks * bytes,
           blocks * lines,
           blocks * multiplications,
           tile.unit == Unit::fma ? blocks * multiplications : 0,
           blocks * warps,
           blocks * warps * steps,
           blocks * sums * c_tiles,
           blocks * sums * (plan.k_slices.value() - 1),
           waves,
           waves * steps,
           waves * bytes,
           waves * multiplications / warps,
           loads_c ? waves : 0,
           given.c.indirect ? waves : 0,
           padding_bytes(given),
           loads_c ? blocks * warps * c_tiles : 0,
           batch * m * n * size_of(given.type),
           bytes / steps * blocks / waves,
           multiplications / steps / warps,
           (std::ceil(waves) - waves) * bytes}};
}

SkinnyPlan plan_skinny(const GemmProblem& given, const Card& card, std::size_t scratch_bytes) {
  std::vector<SkinnyPlan> plans = skinny_plans(given, card, scratch_bytes);
  for (SkinnyPlan& plan : plans) plan.microseconds = estimate(given, plan, card).microseconds();
  return std::ranges::min(plans, {}, &SkinnyPlan::microseconds);
}

}  // namespace cliffless::plan
