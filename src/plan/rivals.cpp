#include "plan/rivals.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

// For halves, and for wider types.
constexpr std::array<Term<>, 16> staged_terms = {{
    {all, "launch", {2.93, 2.68}},
    {all, "launch with layouts", {1.21, 1.15}},
    {all, "pointers", {1.69, 1.21}},
    {all, "cycles of the last block", {0.000107, 1.23e-05}},
    {memory, "bytes", {2.61e-07, 2.91e-07}},
    {memory, "ends of lines", {1.06e-06, 2.85e-06}},
    {cache, "bytes", {2.41e-05, 2.15e-05}},
    {issue, "cycles", {0.000449, 0.000391}},
    {waiting, "blocks", {0.00782, 0.0124}},
    {waiting, "bytes", {5.97e-07, 2.09e-06}},
    {waiting, "cycles of a warp", {8.52e-05, 2.65e-05}},
    {waiting, "k in a row by FMAs", {0.0112, 0.00848}},
    {waiting, "k in a row by tensor cores", {0.00445, 0.0123}},
    {memory, "bytes of padding", {4.25e-07, 3.13e-07}},
    {issue, "matrices in pointer arrays", {0.00274, 0.00273}},
    {all, "launch with a beta", {0.476, 0.288}},
}};

// The same two along m, and then along k.
constexpr std::array<Term<4>, 23> skinny_terms = {{
    {all, "launch", {3.78, 3.35, 4.55, 4.29}},
    {all, "second kernel", {0, 0, 0.984, 1}},
    {all, "bytes of partial sums", {0, 0, 6.22e-07, 4.85e-07}},
    {all, "pointers", {0.335, 0.138, 0.351, 0.342}},
    {all, "steps of the last block", {0.0967, 0.164, 0.0356, 0.0915}},
    {memory, "bytes", {3.54e-07, 3.35e-07, 2.66e-07, 3.13e-07}},
    {memory, "ends of lines", {0.00312, 0.00115, 0.00365, 0.00474}},
    {cache, "bytes", {4.35e-06, 1.27e-05, 2.51e-05, 1.54e-05}},
    {cache, "lines", {0.0022, 0.000939, 0.000699, 0.00117}},
    {tensor_cores, "multiplications", {2.02e-06, 3.59e-06, 5.45e-07, 3.43e-06}},
    {tensor_cores, "multiplications by FMAs", {1.25e-05, 1.39e-05, 1e-05, 7.4e-06}},
    {issue, "warps", {0.123, 0.116, 0.0613, 0.042}},
    {issue, "steps", {0.00254, 0.00576, 0.0607, 0.0448}},
    {issue, "sums", {4.43e-05, 5.44e-06, 0.000114, 0.000111}},
    {issue, "folded sums", {0, 0, 0.000153, 0.00023}},
    {waiting, "blocks", {0.383, 0.168, 0.162, 0.111}},
    {waiting, "steps", {0.0389, 0.0308, 0.0717, 0.216}},
    {waiting, "bytes", {6.55e-05, 2.89e-05, 2.83e-05, 3.96e-06}},
    {waiting, "multiplications of a warp", {1.62e-05, 6.09e-05, 6.07e-06, 3.32e-05}},
    {waiting, "loads of c", {0.97, 0.683, 0.886, 0.655}},
    {waiting, "loads of pointers", {1.04, 0.995, 1.36, 0.642}},
    {memory, "bytes of padding", {3.6e-07, 3.04e-07, 3.83e-07, 2.95e-07}},
    {issue, "warps that load c", {0.0242, 0.0174, 0.0275, 0.0246}},
}};

int family_of(const GemmProblem& problem) { return size_of(problem.type) == 2 ? 0 : 1; }

}  // namespace

Estimate<16> estimate(const GemmProblem& problem, const StagedPlan& plan,
                      const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const auto [blocks, waves] = Load(std::ceil(batch / plan.matrices_per_block), plan.shared_bytes,
                                    staged_resident_threads / plan.threads, facts);
  const double block_bytes = moved_bytes / batch * plan.matrices_per_block;
  const double block_cycles = plan.costs.cycles() * plan.matrices_per_block;
  const Tile tile = tiles.at(plan.tile);
  const bool by_fmas = tile.unit == Unit::fma;
  const double own_tiles = std::ceil(1.0 * plan.matrices_per_block * plan.row_tiles.value() *
                                     plan.col_tiles.value() * tile.threads() / plan.threads);
  const double in_a_row = own_tiles * k;
  return {
      &staged_terms,
      family_of(problem),
      {1, once_if(!plan.only_bulk_spans()), once_if(problem.c.indirect), block_cycles, moved_bytes,
       problem.c.col_stride > problem.m ? batch * n : 0, blocks * block_bytes,
       blocks * block_cycles, waves, waves * block_bytes,
       waves * block_cycles * warp_size / plan.threads, by_fmas ? waves * in_a_row : 0,
       by_fmas ? 0 : waves * in_a_row, padding_bytes(problem),
       problem.c.indirect ? blocks * plan.matrices_per_block : 0, once_if(!problem.beta.is(0))}};
}

Estimate<23, 4> estimate(const GemmProblem& given, const SkinnyPlan& plan,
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
  return {&skinny_terms,
          family_of(given) + (is_along_k ? 2 : 0),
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
           loads_c ? blocks * warps * c_boxes : 0}};
}

}  // namespace cliffless::plan
