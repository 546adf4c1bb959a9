#include "plan/rivals.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

// For halves, and for wider types.
constexpr std::array<Term<>, 16> staged_terms = {{
    {all, "launch", {2.95, 2.7}},
    {all, "launch with layouts", {1.24, 1.12}},
    {all, "pointers", {1.64, 1.22}},
    {all, "cycles of the last block", {0.000106, 1.09e-05}},
    {memory, "bytes", {2.57e-07, 2.89e-07}},
    {memory, "ends of lines", {2.22e-06, 3.07e-06}},
    {cache, "bytes", {2.45e-05, 2.21e-05}},
    {issue, "cycles", {0.000456, 0.000386}},
    {waiting, "blocks", {0.00862, 0.0138}},
    {waiting, "bytes", {7.09e-07, 2.61e-06}},
    {waiting, "cycles of a warp", {0.000114, 3.01e-05}},
    {waiting, "k in a row by FMAs", {0.0112, 0.00846}},
    {waiting, "k in a row by tensor cores", {0.00422, 0.0121}},
    {memory, "bytes of padding", {4.12e-07, 3.11e-07}},
    {issue, "matrices in pointer arrays", {0.00256, 0.00326}},
    {all, "launch with a beta", {0.495, 0.295}},
}};

// The same two along m, and then along k.
constexpr std::array<Term<4>, 23> skinny_terms = {{
    {all, "launch", {3.8, 3.33, 4.48, 4.29}},
    {all, "second kernel", {0, 0, 1.1, 1.03}},
    {all, "bytes of partial sums", {0, 0, 6.2e-07, 4.68e-07}},
    {all, "pointers", {0.371, 0.172, 0.402, 0.369}},
    {all, "steps of the last block", {0.1, 0.166, 0.0409, 0.0681}},
    {memory, "bytes", {3.55e-07, 3.34e-07, 2.7e-07, 3.12e-07}},
    {memory, "ends of lines", {0.00309, 0.00124, 0.00352, 0.00474}},
    {cache, "bytes", {4.5e-06, 1.24e-05, 2.37e-05, 1.56e-05}},
    {cache, "lines", {0.00227, 0.000978, 0.000724, 0.00121}},
    {tensor_cores, "multiplications", {2.1e-06, 3.95e-06, 5.5e-07, 3.38e-06}},
    {tensor_cores, "multiplications by FMAs", {1.27e-05, 1.32e-05, 1.02e-05, 9.22e-06}},
    {issue, "warps", {0.119, 0.112, 0.0635, 0.0415}},
    {issue, "steps", {0.0026, 0.00582, 0.0629, 0.0456}},
    {issue, "sums", {4.48e-05, 8.49e-06, 0.000144, 0.000124}},
    {issue, "folded sums", {0, 0, 0.000137, 0.000229}},
    {waiting, "blocks", {0.368, 0.201, 0.172, 0.126}},
    {waiting, "steps", {0.0418, 0.0324, 0.113, 0.152}},
    {waiting, "bytes", {6.28e-05, 2.85e-05, 2.46e-05, 4.15e-06}},
    {waiting, "multiplications of a warp", {1.64e-05, 5.77e-05, 7.63e-06, 3.47e-05}},
    {waiting, "loads of c", {0.932, 0.694, 1.09, 0.713}},
    {waiting, "loads of pointers", {0.98, 0.97, 1.27, 0.691}},
    {memory, "bytes of padding", {3.74e-07, 2.96e-07, 3.72e-07, 2.91e-07}},
    {issue, "warps that load c", {0.0259, 0.0161, 0.0199, 0.0281}},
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
