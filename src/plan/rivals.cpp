#include "plan/rivals.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

// For halves, and for wider types.
constexpr std::array<Term<>, 19> staged_terms = {{
    {all, "launch", {2.89, 2.66}},
    {all, "launch with layouts", {1.27, 1.2}},
    {all, "pointers", {1.76, 1.2}},
    {all, "cycles of the last block", {3.87e-05, 1.11e-05}},
    {memory, "bytes", {2.86e-07, 3.15e-07}},
    {memory, "ends of lines", {1.19e-06, 2.81e-06}},
    {cache, "bytes", {2e-05, 1.41e-05}},
    {issue, "cycles", {0.000421, 0.00035}},
    {waiting, "blocks", {0.0066, 0.00894}},
    {waiting, "bytes", {5.3e-07, 7.82e-07}},
    {waiting, "cycles of a warp", {0.000302, 2.64e-05}},
    {waiting, "k in a row by FMAs", {0.0118, 0.00915}},
    {waiting, "k in a row by tensor cores", {0.00435, 0.0125}},
    {memory, "bytes of padding", {4.21e-07, 3.05e-07}},
    {issue, "matrices in pointer arrays", {0.00309, 0.00318}},
    {all, "launch with a beta", {0.518, 0.32}},
    {memory, "bytes of c", {5.1e-09, 1.49e-08}},
    {waiting, "bytes of c", {6.23e-05, 3.68e-05}},
    {all, "cycles of a block that is alone", {1.47e-06, 1.99e-06}},
}};

// The same two along m, and then along k.
constexpr std::array<Term<4>, 24> skinny_terms = {{
    {all, "launch", {3.78, 3.36, 4.58, 4.28}},
    {all, "second kernel", {0, 0, 0.976, 1.02}},
    {all, "bytes of partial sums", {0, 0, 7.18e-07, 5.22e-07}},
    {all, "pointers", {0.335, 0.138, 0.362, 0.336}},
    {all, "steps of the last block", {0.095, 0.156, 0.0402, 0.105}},
    {memory, "bytes", {3.52e-07, 3.33e-07, 2.64e-07, 3.13e-07}},
    {memory, "ends of lines", {0.00307, 0.00111, 0.00304, 0.00438}},
    {cache, "bytes", {4.35e-06, 1.25e-05, 2.55e-05, 1.5e-05}},
    {cache, "lines", {0.00222, 0.000955, 0.000669, 0.00114}},
    {tensor_cores, "multiplications", {1.99e-06, 3.56e-06, 4.92e-07, 3.41e-06}},
    {tensor_cores, "multiplications by FMAs", {1.28e-05, 1.43e-05, 1e-05, 7.27e-06}},
    {issue, "warps", {0.123, 0.116, 0.0644, 0.0423}},
    {issue, "steps", {0.00254, 0.00562, 0.0612, 0.0458}},
    {issue, "sums", {4.21e-05, 4.78e-06, 4.18e-05, 7.45e-05}},
    {issue, "folded sums", {0, 0, 0.000148, 0.000227}},
    {waiting, "blocks", {0.381, 0.167, 0.144, 0.109}},
    {waiting, "steps", {0.0383, 0.0303, 0.0743, 0.214}},
    {waiting, "bytes", {6.61e-05, 2.83e-05, 2.78e-05, 3.81e-06}},
    {waiting, "multiplications of a warp", {1.6e-05, 6.16e-05, 5.15e-06, 3.19e-05}},
    {waiting, "loads of c", {0.974, 0.684, 0.878, 0.657}},
    {waiting, "loads of pointers", {1.04, 0.995, 1.33, 0.635}},
    {memory, "bytes of padding", {3.63e-07, 3.05e-07, 3.82e-07, 2.95e-07}},
    {issue, "warps that load c", {0.0239, 0.0175, 0.0278, 0.0245}},
    {memory, "bytes of c", {1.05e-08, 5.47e-09, 4.15e-07, 1.63e-07}},
}};

int family_of(const GemmProblem& problem) { return size_of(problem.type) == 2 ? 0 : 1; }

}  // namespace

Estimate<19> estimate(const GemmProblem& problem, const StagedPlan& plan,
                      const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const auto [blocks, waves] = Load(std::ceil(batch / plan.matrices_per_block), plan.shared_bytes,
                                    staged_resident_threads / plan.threads, facts);
  const double block_bytes = moved_bytes / batch * plan.matrices_per_block;
  const double block_cycles = plan.costs.cycles() * plan.matrices_per_block;
  const double c_bytes = m * n * size_of(problem.type);
  const Tile tile = tiles.at(plan.tile);
  const bool by_fmas = tile.unit == Unit::fma;
  const double own_tiles = std::ceil(1.0 * plan.matrices_per_block * plan.row_tiles.value() *
                                     plan.col_tiles.value() * tile.threads() / plan.threads);
  const double in_a_row = own_tiles * k;
  return {&staged_terms,
          family_of(problem),
          {1, once_if(!plan.only_bulk_spans()), once_if(problem.c.indirect), block_cycles,
           moved_bytes, problem.c.col_stride > problem.m ? batch * n : 0, blocks * block_bytes,
           blocks * block_cycles, waves, waves * block_bytes,
           waves * block_cycles * warp_size / plan.threads, by_fmas ? waves * in_a_row : 0,
           by_fmas ? 0 : waves * in_a_row, padding_bytes(problem),
           problem.c.indirect ? blocks * plan.matrices_per_block : 0, once_if(!problem.beta.is(0)),
           batch * c_bytes, waves * plan.matrices_per_block * c_bytes,
           waves == blocks ? blocks * block_cycles : 0}};
}

Estimate<24, 4> estimate(const GemmProblem& given, const SkinnyPlan& plan,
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
           loads_c ? blocks * warps * c_boxes : 0,
           batch * m * n * size_of(given.type)}};
}

}  // namespace cliffless::plan
