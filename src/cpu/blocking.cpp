#include "cpu/blocking.hpp"

#include <algorithm>
#include <array>

#include "cpu/epilogue.hpp"
#include "cpu/layout.hpp"
#include "cpu/openblas.hpp"
#include "cpu/parallel.hpp"
#include "cpu/recipe.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::cpu {
namespace {

/// OpenBLAS first copies its operands, which does not pay if each element is used so few times.
constexpr std::int64_t max_thin_side = 16;
/// Bounds the scratch memory of a thread at three such squares.
constexpr std::int64_t max_staged_side = 512;
/// Blocks of this many elements start on a vector wherever the matrix does.
constexpr std::int64_t granule = 16;

/// The size of blocks that cut `extent` into about `parts`.
std::int64_t cut(std::int64_t extent, std::int64_t parts) {
  const std::int64_t size = ceil_div(extent, parts);
  return size > granule ? std::min(round_up(size, granule), extent) : size;
}

std::int64_t cut_to_at_most(std::int64_t extent, std::int64_t limit) {
  return cut(extent, ceil_div(extent, limit));
}

/// Halves sides until a block is small. The side along which the largest operand lies in memory
/// is kept longer, so that the hardware's prefetcher sees a few long streams.
void fit_thin_blocks(const GemmProblem& problem, Blocking& blocking) {
  constexpr std::int64_t preferred_aspect = 32;
  const auto [m, n, k] = std::array{problem.m, problem.n, problem.k};
  blocking.m = m;
  blocking.n = n;
  blocking.k = k;
  const std::int64_t* dense =
      rows_are_denser(matrices(problem.c), m, n) ? &blocking.n : &blocking.m;
  if (k > std::min(m, n) && m >= n) {
    dense = rows_are_denser(matrices(problem.a), m, k) ? &blocking.k : &blocking.m;
  } else if (k > std::min(m, n)) {
    dense = rows_are_denser(matrices(problem.b), k, n) ? &blocking.n : &blocking.k;
  }
  const auto excess = [&](const std::int64_t* side) {
    return side == dense ? *side / preferred_aspect : *side;
  };
  while (!is_small(blocking.m, blocking.n, blocking.k)) {
    std::int64_t* longest = std::ranges::max({&blocking.m, &blocking.n, &blocking.k}, {}, excess);
    *longest = cut(*longest, 2);
  }
}

/// Whether a job, whose scalars are real, says all that there is to do.
bool openblas_finishes(const GemmProblem& problem) {
  return !problem.has_bias_or_activation() && !problem.c.conjugated &&
         problem.alpha.imaginary == 0 && problem.beta.imaginary == 0;
}

void fit_openblas_blocks(const GemmProblem& problem, Blocking& blocking) {
  const bool is_half = problem.type != accumulator_of(problem.type);
  blocking.stages_a = is_half || !openblas::takes_input(matrices(problem.a), problem.m, problem.k);
  blocking.stages_b = is_half || !openblas::takes_input(matrices(problem.b), problem.k, problem.n);
  blocking.stages_c = is_half || !openblas_finishes(problem) ||
                      !openblas::takes_output(matrices(problem.c), problem.m, problem.n);
  const auto limit = [](bool staged) { return staged ? max_staged_side : openblas::max_extent; };
  blocking.m = cut_to_at_most(problem.m, limit(blocking.stages_a || blocking.stages_c));
  blocking.n = cut_to_at_most(problem.n, limit(blocking.stages_b || blocking.stages_c));
  blocking.k = cut_to_at_most(problem.k, limit(blocking.stages_a || blocking.stages_b));
}

bool keeps_threads_busy(std::int64_t tasks, int threads) {
  return round_up(tasks, threads) - tasks <= tasks / 8;
}

/// Smaller blocks make OpenBLAS copy the operands more often, and square ones least so.
void cut_for_threads(const GemmProblem& problem, Blocking& blocking) {
  constexpr std::int64_t min_side = 32;
  std::int64_t row_parts = ceil_div(problem.m, blocking.m);
  std::int64_t col_parts = ceil_div(problem.n, blocking.n);
  while (!keeps_threads_busy(count_blocks(problem, blocking), blocking.threads) &&
         std::max(blocking.m, blocking.n) >= 2 * min_side) {
    if (blocking.m > blocking.n) {
      blocking.m = cut(problem.m, ++row_parts);
    } else {
      blocking.n = cut(problem.n, ++col_parts);
    }
  }
}

void slice_for_threads(const GemmProblem& problem, Blocking& blocking) {
  constexpr std::int64_t min_slice = 256;
  const std::int64_t idle_factor = blocking.threads / count_blocks(problem, blocking);
  blocking.slices = std::max<std::int64_t>(std::min(idle_factor, problem.k / min_slice), 1);
  if (blocking.slices > 1) blocking.stages_c = true;
}

/// OpenBLAS's GEMV copies nothing, and streams a large matrix at least as well as our thin blocks.
bool suits_openblas_gemv(const GemmProblem& problem) {
  const auto [m, n, k] = std::array{problem.m, problem.n, problem.k};
  return std::min(m, n) == 1 && !is_small(m, n, k) && !is_16_bit(problem.type) &&
         openblas::takes_input(matrices(problem.a), m, k) &&
         openblas::takes_input(matrices(problem.b), k, n);
}

/// There are no vector kernels for complex types, and plain loops only save the cost of a call.
bool is_thin(const GemmProblem& problem) {
  constexpr double most_plain_products = 32;
  if (is_complex(problem.type))
    return 1.0 * problem.m * problem.n * problem.k <= most_plain_products;
  return problem.k == 0 ||
         (std::min(problem.m, problem.n) <= max_thin_side && !suits_openblas_gemv(problem));
}

double estimated_cycles(const GemmProblem& problem) {
  const auto m = static_cast<double>(problem.m);
  const auto n = static_cast<double>(problem.n);
  const auto k = static_cast<double>(problem.k);
  const double lanes = 32.0 / size_of(accumulator_of(problem.type));
  return static_cast<double>(problem.batch.total) * (m * n * k / 2 + m * k + k * n + m * n) / lanes;
}

}  // namespace

Blocking choose_blocking(const GemmProblem& problem, int threads) {
  Blocking blocking;
  blocking.threads = estimated_cycles(problem) < min_parallel_cycles ? 1 : threads;
  blocking.thin = is_thin(problem);
  if (blocking.thin) {
    fit_thin_blocks(problem, blocking);
    // Sums that outlast a block must not be rounded to a half type in between.
    blocking.stages_c =
        needs_epilogue(problem) || (is_16_bit(problem.type) && blocking.k < problem.k);
  } else {
    fit_openblas_blocks(problem, blocking);
    cut_for_threads(problem, blocking);
  }
  slice_for_threads(problem, blocking);
  return blocking;
}

std::int64_t count_blocks(const GemmProblem& problem, const Blocking& blocking) {
  return problem.batch.total * ceil_div(problem.m, blocking.m) * ceil_div(problem.n, blocking.n);
}

}  // namespace cliffless::cpu
