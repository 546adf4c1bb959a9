#include "plan/skinny_time.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves and for wider types along m; the same along k; and for vectors along m and along k.
constexpr std::array<Term<6>, 24> terms = {{
    {all, "launch", {3.61, 3.38, 4.26, 4.32, 3.37, 4.61}},
    {all, "second kernel", {0, 0, 0.973, 0.917, 0, 0.658}},
    {all, "bytes of partial sums", {0, 0, 1.03e-06, 7.76e-07, 0, 3.47e-06}},
    {all, "pointers", {0.149, 0.088, 0.455, 0.491, 0.319, 0.774}},
    {all, "steps of the last block", {0.0886, 0.115, 0.0385, 0.0597, 0.309, 0.146}},
    {memory, "bytes", {3.4e-07, 3.25e-07, 2.52e-07, 2.96e-07, 3.05e-07, 2.67e-07}},
    {memory, "ends of lines", {0.00251, 0.00137, 0.00171, 0.00288, 0, 0}},
    {cache, "bytes", {4.26e-06, 5.39e-06, 2.34e-05, 1.58e-05, 6.05e-06, 2.15e-05}},
    {cache, "lines", {0.00115, 0.000497, 0.000829, 0.0011, 0.000977, 0.000764}},
    {tensor_cores, "multiplications", {1.57e-06, 3.7e-06, 4.21e-07, 2.44e-06, 2.36e-06, 2.76e-06}},
    {tensor_cores,
     "multiplications by FMAs",
     {9.99e-06, 1.28e-05, 9.98e-06, 1.25e-05, 8.4e-06, 1.02e-05}},
    {issue, "warps", {0.122, 0.112, 0.0514, 0.0376, 0.117, 0.0406}},
    {issue, "steps", {0.00262, 0.00461, 0.0626, 0.0459, 0.011, 0.0401}},
    {issue, "sums", {2.94e-05, 5.88e-06, 2.78e-05, 8.32e-05, 7.02e-05, 0.000117}},
    {issue, "folded sums", {0, 0, 0.000167, 0.000226, 0, 0.000285}},
    {waiting, "blocks", {0.518, 0.171, 0.533, 0.169, 0.2, 0.184}},
    {waiting, "steps", {0.0287, 0.027, 0.158, 0.117, 0.0723, 0.103}},
    {waiting, "bytes", {9.02e-05, 2.74e-05, 2.71e-05, 4.04e-06, 6.73e-05, 6.26e-06}},
    {waiting,
     "multiplications of a warp",
     {1.11e-05, 6.54e-05, 5.71e-06, 4.8e-05, 5.06e-05, 3.37e-05}},
    {waiting, "loads of c", {1.09, 0.711, 0.761, 0.672, 0.638, 0.603}},
    {waiting, "loads of pointers", {1.36, 1.4, 0.813, 0.819, 0.89, 1.89}},
    {memory, "bytes of padding", {3.73e-07, 2.73e-07, 3.47e-07, 3.63e-07, 2.69e-07, 3.49e-07}},
    {issue, "warps that load c", {0.00842, 0.0109, 0.0375, 0.0283, 0.0342, 0.0219}},
    {memory, "bytes of c", {2.92e-08, 3.01e-08, 5.88e-07, 1.75e-07, 2.83e-08, 1.2e-06}},
}};

int family_of(const GemmProblem& problem, bool is_along_k) {
  if (std::min(problem.m, problem.n) == 1) return 4 + int{is_along_k};
  return int{size_of(problem.type) > 2} + 2 * int{is_along_k};
}

}  // namespace

Estimate<24, 6> estimate(const GemmProblem& given, const SkinnyPlan& plan,
                         const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(given);
  const Tile tile = skinny_tiles[plan.tile];
  const bool loads_c = !given.beta.is(0);
  const bool is_along_k = plan.axis == Axis::k;
  const auto [blocks, waves] =
      Load(batch * plan.row_blocks * plan.col_blocks * plan.slices, plan.shared_bytes,
           skinny_resident_blocks(given.type, tile) * skinny_max_threads / plan.threads, facts);
  const auto lines_of = [](const Box& box, int rows, int cols) {
    if (box.copy == Box::Copy::span) return 0;
    if (box.copy == Box::Copy::elements) return rows * cols / 4;
    return box.lines_are_rows ? rows : cols;
  };

  // Of one block.
  const double warps = 1.0 * plan.threads / warp_size;
  const double steps = is_along_k ? ceil_div(plan.steps, plan.slices) : plan.steps;
  const double sums = 1.0 * plan.row_tiles.value() * tile.rows * plan.col_tiles.value() * tile.cols;
  const double multiplications = steps * sums * round_up(plan.depth, 4);
  const double c_boxes = is_along_k ? 1 : steps;
  const double b_boxes = is_along_k ? steps : 1;
  const double c_lines = c_boxes * lines_of(plan.c, plan.rows, plan.cols);
  const double lines = steps * lines_of(plan.a, plan.rows, plan.depth) +
                       b_boxes * lines_of(plan.b, plan.depth, plan.cols) + c_lines;
  const double bytes =
      size_of(given.type) *
      (plan.depth * (steps * plan.rows + b_boxes * plan.cols) + c_boxes * plan.rows * plan.cols);
  return {&terms,
          family_of(given, is_along_k),
          {1,
           once_if(plan.slices > 1),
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
           blocks * sums * c_boxes,
           blocks * sums * (plan.layers.value() - 1),
           waves,
           waves * steps,
           waves * bytes,
           waves * multiplications / warps,
           loads_c ? waves : 0,
           given.c.indirect ? waves : 0,
           padding_bytes(given),
           loads_c ? blocks * warps * c_boxes : 0,
           batch * m * n * size_of(given.type)}};
}

}  // namespace cliffless::plan
