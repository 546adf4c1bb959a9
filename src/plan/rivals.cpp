#include "plan/rivals.hpp"

#include <algorithm>

#include "plan/cublas_calls.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

// For halves, and for wider types.
constexpr std::array<Term<>, 11> staged_terms = {{
    {all, "launch", {3.58, 3.23}},
    {all, "launch with layouts", {1.37, 1.37}},
    {all, "pointers", {1.49, 0.923}},
    {all, "cycles of the last block", {4.88e-06, 9.91e-06}},
    {memory, "bytes", {3e-07, 3.3e-07}},
    {memory, "ends of lines", {4.76e-05, 2.73e-05}},
    {cache, "bytes", {7.99e-06, 2.87e-06}},
    {issue, "cycles", {0.000516, 0.000474}},
    {waiting, "blocks", {0.0196, 0.0261}},
    {waiting, "bytes", {3.04e-06, 6.86e-07}},
    {waiting, "cycles of a warp", {0.00123, 0.000771}},
}};

// The same two along m, and then along k.
constexpr std::array<Term<4>, 19> skinny_terms = {{
    {all, "launch", {3.82, 3.8, 4.78, 4.24}},
    {all, "second kernel", {0, 0, 0.758, 0.996}},
    {all, "bytes of partial sums", {0, 0, 6.21e-07, 3.63e-07}},
    {all, "pointers", {0.903, 0.757, 1.4, 0.514}},
    {all, "steps of the last block", {0.0961, 0.0903, 0.0366, 0.0932}},
    {memory, "bytes", {3.3e-07, 3.29e-07, 2.37e-07, 2.71e-07}},
    {memory, "ends of lines", {0.00425, 0.00238, 0.00889, 0.00697}},
    {cache, "bytes", {2.78e-06, 1.07e-05, 2.76e-05, 2.12e-05}},
    {cache, "lines", {0.00203, 0.00204, 0.00102, 0.000916}},
    {tensor_cores, "multiplications", {2.1e-06, 5.79e-06, 4.47e-07, 1.61e-06}},
    {tensor_cores, "multiplications by FMAs", {1.32e-05, 9.24e-06, 1.31e-05, 9.22e-06}},
    {issue, "warps", {0.13, 0.123, 0.0704, 0.0514}},
    {issue, "steps", {0.00187, 0.00285, 0.0474, 0.0528}},
    {issue, "sums", {4.59e-05, 3.4e-05, 0.000127, 0.000232}},
    {issue, "folded sums", {0, 0, 0.000183, 0.000254}},
    {waiting, "blocks", {0.501, 0.0532, 0.362, 0.109}},
    {waiting, "steps", {0.0288, 0.0209, 0.0624, 0.0378}},
    {waiting, "bytes", {7.05e-05, 2.54e-05, 1.71e-05, 1.5e-06}},
    {waiting, "multiplications of a warp", {1.02e-05, 2.11e-05, 1.2e-05, 5.7e-05}},
}};

// For halves aligned to 16 bytes, to 4 and to 2; for f32; and for f64 aligned to 16 bytes and to 8.
constexpr std::array<Term<6>, 16> cublas_terms = {{
    {all, "launch of one product", {3.33, 1.76, 2.44, 2.22, 3.07, 6.52}},
    {all, "launch of a batch", {3.86, 3.83, 3.23, 3.69, 4.16, 3.84}},
    {all, "launch with a beta", {0.641, 0.4, 0.36, 0.758, 0.382, 0.621}},
    {all, "first of k in one product", {0.01, 0.0329, 0.0417, 0.0531, 0.0187, 0.00793}},
    {all, "first of k in a batch", {0.00094, 0.00391, 0.014, 0.0111, 0.00385, 0.00409}},
    {memory, "bytes", {3.14e-07, 1.19e-07, 2.9e-07, 1.11e-07, 2.75e-07, 2.97e-07}},
    {memory, "elements of c", {1.91e-07, 7.27e-07, 7.37e-07, 2.56e-06, 3.99e-07, 1.66e-06}},
    {tensor_cores, "multiplications", {2.76e-10, 7.38e-10, 1.28e-09, 1.74e-09, 2.22e-09, 9.29e-09}},
    {tensor_cores, "steps of 32x32", {1.67e-05, 4.14e-05, 1.17e-05, 0.000121, 0.000137, 0.000211}},
    {tensor_cores, "steps of 64x64", {5.37e-05, 0.000722, 0.00186, 0.000932, 0.00057, 0.000525}},
    {tensor_cores, "steps of 128x64", {0.000402, 0.000135, 3.41e-05, 3.88e-05, 0.000175, 7.1e-05}},
    {tensor_cores, "steps of 128x128", {0.0119, 0.199, 0.21, 0.0267, 0.00928, 0.0328}},
    {tensor_cores, "tiles of 64x64", {0.000466, 0.00295, 0.00151, 0.00176, 0.00435, 0.00608}},
    {tensor_cores, "tiles of 128x128", {0.00144, 0.00253, 9.63e-05, 0.00127, 0.00112, 0.000668}},
    {tensor_cores,
     "elements of c to load",
     {6.24e-07, 1.09e-06, 1.16e-06, 1.6e-06, 2.64e-06, 6.18e-07}},
    {waiting, "k of a batch", {0.000825, 0.00199, 0.00129, 0.02, 0.00152, 0.00473}},
}};

// For the same families. Where cuBLAS is at its best, it often beats its estimate.
constexpr std::array<double, 6> doubts_beside_cublas = {1.2, 1.1, 1.1, 1.2, 1.3, 1.1};
constexpr double doubt_of_a_single_f32 = 1.4;

int family_of(const GemmProblem& problem) { return size_of(problem.type) == 2 ? 0 : 1; }

int family_in_cublas(const GemmProblem& problem) {
  if (problem.type == Type::f32) return 3;
  const int alignment = alignment_for_cublas(with_aligned_pointers(problem));
  if (problem.type == Type::f64) return alignment == 16 ? 4 : 5;
  if (alignment == 16) return 0;
  return alignment > 2 ? 1 : 2;
}

}  // namespace

Estimate<11> estimate(const GemmProblem& problem, const StagedPlan& plan,
                      const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const auto [blocks, waves] = Load(std::ceil(batch / plan.matrices_per_block), plan.shared_bytes,
                                    staged_resident_threads / plan.threads, facts);
  const double block_bytes = moved_bytes / batch * plan.matrices_per_block;
  const double block_cycles = plan.costs.cycles() * plan.matrices_per_block;
  return {&staged_terms,
          family_of(problem),
          {1, once_if(!plan.only_bulk_spans()), once_if(problem.c.indirect), block_cycles,
           moved_bytes, problem.c.col_stride > problem.m ? batch * n : 0, blocks * block_bytes,
           blocks * block_cycles, waves, waves * block_bytes,
           waves * block_cycles * warp_size / plan.threads}};
}

Estimate<19, 4> estimate(const GemmProblem& given, const SkinnyPlan& plan,
                         const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(given);
  const Tile tile = skinny_tiles[plan.tile];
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
  return {
      &skinny_terms,
      family_of(given) + (is_along_k ? 2 : 0),
      {1, once_if(plan.slices > 1), static_cast<double>(plan.scratch_bytes),
       once_if(given.c.indirect), steps, moved_bytes,
       plan.c.line_stride % sector_bytes != 0 ? blocks * c_lines : 0, blocks * bytes,
       blocks * lines, blocks * multiplications,
       tile.unit == Unit::fma ? blocks * multiplications : 0, blocks * warps,
       blocks * warps * steps, blocks * sums * c_boxes, blocks * sums * (plan.layers.value() - 1),
       waves, waves * steps, waves * bytes, waves * multiplications / warps}};
}

Estimate<16, 6> estimate_for_cublas(const GemmProblem& problem, const DeviceFacts& facts) {
  const Sizes sizes(problem);
  const auto [m, n, k, batch, moved_bytes] = sizes;
  const auto tiles_of = [&sizes](double rows, double cols) {
    return std::ceil(sizes.m / rows) * std::ceil(sizes.n / cols) * sizes.batch;
  };
  const double steps = ceil_div(problem.k, size_of(problem.type) == 2 ? 32 : 8);
  const bool loads_c = !problem.beta.is(0);
  // It cuts k only in a single product.
  const bool is_single = problem.batch.total == 1;
  const double per_multiprocessor = tiles_of(128, 128) / facts.multiprocessors;
  return {&cublas_terms,
          family_in_cublas(problem),
          {once_if(is_single), once_if(!is_single), once_if(loads_c),
           is_single ? std::min(k, 128.0) : 0, is_single ? 0 : std::min(k, 512.0), moved_bytes,
           batch * m * n, batch * m * n * k, steps * tiles_of(32, 32), steps * tiles_of(64, 64),
           steps * std::min(tiles_of(128, 64), tiles_of(64, 128)),
           steps * (is_single ? per_multiprocessor : std::ceil(per_multiprocessor)),
           tiles_of(64, 64), tiles_of(128, 128), loads_c ? batch * m * n : 0, is_single ? 0 : k}};
}

double microseconds_to_beat_cublas(const GemmProblem& problem, double cublas_microseconds) {
  constexpr double least_gain = 1;  // µs
  const bool is_single_f32 = problem.type == Type::f32 && problem.batch.total == 1;
  return (cublas_microseconds - least_gain) /
         (is_single_f32 ? doubt_of_a_single_f32
                        : doubts_beside_cublas.at(family_in_cublas(problem)));
}

SortedSides::SortedSides(const GemmProblem& problem) {
  std::array sides = {problem.m, problem.n, problem.k};
  std::ranges::sort(sides);
  shortest = sides[0];
  middle = sides[1];
  longest = sides[2];
  megabytes = 1e-6 * size_of(problem.type) * middle * longest * problem.batch.total;
}

bool streams_quicker_in_cublas(const GemmProblem& problem, double microseconds,
                               const DeviceFacts& facts) {
  const auto [shortest, middle, longest, megabytes] = SortedSides(problem);
  // Only Hopper's tensor cores do it, for aligned operands with two long sides.
  if (problem.type == Type::f32 || facts.architecture < 90 || megabytes < 1 ||
      middle <= skinny_side || alignment_for_cublas(problem) < 16)
    return false;
  if (problem.type == Type::f64) {
    constexpr double doubt = 1.1;
    return shortest > 1 && megabytes >= 16 &&
           doubt * estimate_for_cublas(problem, facts).microseconds() < microseconds;
  }
  // It streams halves faster unless k is tiny, or one side dwarfs the others.
  if (problem.k == shortest) return problem.k >= 8 && longest <= 32768 && problem.beta.is(0);
  return longest <= 32768 || middle >= 128;
}

}  // namespace cliffless::plan
