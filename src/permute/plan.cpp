#include "permute/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "gemm/staged/staging.hpp"

namespace cliffless::plan {
namespace {

const char* obstacle_in(const TransposeProblem& problem) {
  const auto& [bytes, length, lines, batch, in, out, in_place, blend] = problem;
  if (std::min(in.alignment, out.alignment) < bytes)
    return "the elements are not aligned to their size";
  if ((length > 1 && out.row_stride != 1) || (lines > 1 && in.col_stride != 1)) {
    return "the input and the output are not contiguous in opposite directions";
  }
  if (blend.addend.indirect) return "the addend is a pointer array";
  constexpr std::int64_t least_for_a_block = 2048;
  if ((in.indirect || out.indirect || batch.dims > 1) &&
      length * lines * bytes < least_for_a_block) {
    return "the matrices are small, and no one stride leads from each to the next";
  }
  return nullptr;
}

/// About `aim` of `total`, so that the parts are even and each is a multiple of `unit`.
int even_part(std::int64_t total, std::int64_t aim, int unit) {
  const std::int64_t parts = ceil_div(total, round_up(aim, unit));
  return static_cast<int>(parts == 1 ? total : round_up(ceil_div(total, parts), unit));
}

void size_tile(TransposePlan& plan, const TransposeProblem& problem, const Card& card) {
  const auto& [bytes, length, lines, batch, in, out, in_place, blend] = problem;
  const int sector = sector_bytes / bytes;
  const int cache_line = 128 / bytes;
  // Small problems are spread over the whole card.
  const std::int64_t share = length * lines * batch.total / (2 * card.multiprocessors);
  const std::int64_t aim = std::clamp<std::int64_t>(share, 4096 / bytes, 32768 / bytes);
  const std::int64_t longest_whole_output = bytes <= 2 ? 400 : 192;
  constexpr std::int64_t longest_whole_input = 128;
  // Padding takes room too: two vectors a line at the worst.
  const bool is_dense = (length == 1 || in.row_stride == lines) &&
                        (batch.total == 1 || in.batch_stride[0] == length * lines);
  const std::int64_t line_buffer = is_dense ? lines : lines + 2 * vector_bytes / bytes;

  if (4 * length * line_buffer <= 5 * aim) {
    plan.length = static_cast<int>(length);
    plan.lines = static_cast<int>(lines);
    if (!in.indirect && !out.indirect && batch.dims == 1) {
      plan.matrices =
          static_cast<int>(std::clamp<std::int64_t>(aim / (length * line_buffer), 1, batch.total));
    }
  } else if (in_place) {
    plan.length = plan.lines =
        even_part(length, std::max(cache_line, bytes <= 4 ? 64 : 32), sector);
  } else if (length <= longest_whole_output && length <= lines) {
    plan.length = static_cast<int>(length);
    plan.lines = even_part(
        lines, std::max<std::int64_t>(aim / length, length <= 192 ? cache_line : cache_line / 2),
        sector);
  } else if (lines <= longest_whole_input) {
    plan.lines = static_cast<int>(lines);
    plan.length = even_part(length, std::max<std::int64_t>(aim / line_buffer, cache_line), sector);
  } else {
    // Longer along the output, which makes the halo a smaller part.
    const int along = (bytes <= 2 ? 256 : 512) / bytes;
    plan.length = even_part(length, along, sector);
    plan.lines = even_part(lines, std::max<std::int64_t>(aim / along, cache_line), sector);
  }
}

/// Whether every line of the output starts on a multiple of `multiple`.
bool lines_start_on(int multiple, const TransposeProblem& problem) {
  const Operand& out = problem.out;
  if (out.indirect)
    return out.alignment >= multiple && out.col_stride * problem.element_bytes % multiple == 0;
  std::int64_t strides = out.col_stride;
  for (const std::int64_t stride : out.batch_stride) strides |= stride;
  return (reinterpret_cast<std::uintptr_t>(out.data) | strides * problem.element_bytes) %
             multiple ==
         0;
}

Divisor vectors_at_any_misalignment(int run_bytes, int element_bytes) {
  return Divisor(ceil_div(run_bytes + vector_bytes - element_bytes, vector_bytes));
}

void cut_output(TransposePlan& plan, const TransposeProblem& problem) {
  const auto& [bytes, length, lines, batch, in, out, in_place, blend] = problem;
  const bool whole_lines = plan.length == length;
  const bool aligned = lines_start_on(sector_bytes, problem);
  if (!whole_lines && !aligned && !in_place) plan.halo = sector_bytes / bytes - 1;
  plan.out.flat = whole_lines && (lines == 1 || out.col_stride == length) &&
                  (plan.matrices == 1 || out.batch_stride[0] == length * lines);
  const int run_bytes = plan.length * bytes * (plan.out.flat ? plan.lines * plan.matrices : 1);
  plan.out.vectors = plan.halo > 0 || aligned ? Divisor(ceil_div(run_bytes, vector_bytes))
                                              : vectors_at_any_misalignment(run_bytes, bytes);
  plan.out.per_matrix = Divisor(plan.lines);
  plan.starts_aligned = aligned;
  plan.longest_end = Divisor(std::max(std::min(vector_bytes - bytes, run_bytes) / bytes, 1));
}

void cut_input(TransposePlan& plan, const TransposeProblem& problem) {
  const auto& [bytes, length, lines, batch, in, out, in_place, blend] = problem;
  const int input_lines = plan.length + plan.halo;
  const std::int64_t line_stride = length > 1 ? in.row_stride * bytes : lines * bytes;
  const std::int64_t matrix_stride =
      plan.matrices > 1 ? in.batch_stride[0] * bytes : input_lines * line_stride;
  // Gaps of less than a vector cost no more to load than to skip.
  const auto adjoins = [](std::int64_t stride, std::int64_t used) {
    return stride >= used && stride < used + vector_bytes;
  };
  plan.in.flat = plan.lines == lines && adjoins(line_stride, lines * bytes) &&
                 adjoins(matrix_stride, input_lines * line_stride);
  plan.in.per_matrix = Divisor(input_lines);
  if (plan.in.flat) {
    plan.line_pitch = static_cast<int>(line_stride);
    plan.matrix_pitch = static_cast<int>(matrix_stride);
    plan.in.vectors = vectors_at_any_misalignment(plan.matrices * plan.matrix_pitch, bytes);
  } else {
    const bool aligned = in.alignment == vector_bytes && batch.dims <= 1 &&
                         (line_stride | in.batch_stride[0] * bytes) % vector_bytes == 0;
    const int slot = aligned ? round_up(plan.lines * bytes, vector_bytes)
                             : plan.lines * bytes + vector_bytes - bytes;
    plan.line_pitch = congruent_pitch(slot, line_stride);
    plan.matrix_pitch = congruent_pitch(input_lines * plan.line_pitch, matrix_stride);
    plan.in.vectors = Divisor(ceil_div(slot, vector_bytes));
  }
  plan.tile_bytes = round_up(plan.matrices * plan.matrix_pitch + 2 * vector_bytes, 128);

  const int steady_bits =
      std::countr_zero(static_cast<unsigned>(vector_bytes / bytes * plan.line_pitch));
  plan.swizzle_shift = std::max(steady_bits, 7) - 4;
  plan.swizzle_mask = (1 << std::min(steady_bits, 7)) - vector_bytes;
}

}  // namespace

TransposePlan plan_transpose(const TransposeProblem& problem, const Card& card) {
  TransposePlan plan{.obstacle = obstacle_in(problem)};
  if (plan.obstacle != nullptr) return plan;
  size_tile(plan, problem, card);
  cut_output(plan, problem);
  cut_input(plan, problem);
  plan.tiles_along = ceil_div(problem.length + plan.halo, plan.length);
  plan.tiles_across = ceil_div(problem.lines, plan.lines);
  plan.matrix_elements = Divisor(plan.length * plan.lines);

  // Blocks that make one wave of four end together, unless some multiprocessors take a fifth.
  constexpr int wave = 4;
  const std::int64_t blocks =
      plan.tiles_along * plan.tiles_across * ceil_div(problem.batch.total, plan.matrices);
  if (ceil_div(blocks, card.multiprocessors) == wave)
    plan.least_shared_bytes =
        card.shared_bytes_per_multiprocessor / wave - 2 * reserved_shared_bytes;
  return plan;
}

Plan describe(const TransposePlan& plan) {
  if (plan.obstacle != nullptr) return {"elements", plan.obstacle};
  return {
      "tiled",
      fmt::format("a block takes {} of {}x{} elements, with a halo of {}; loads: {}, stores: {}",
                  plan.matrices, plan.length, plan.lines, plan.halo,
                  plan.in.flat ? "span" : "lines", plan.out.flat ? "span" : "lines")};
}

bool beats_cublas(const TransposePlan& plan, const TransposeProblem& problem) {
  if (plan.obstacle != nullptr) return false;
  // An addend is read an element at a time. A beta on the device is taken for 0, as it mostly is.
  const Blend& blend = problem.blend;
  return blend.beta.pointer != nullptr || blend.beta.is(0) ||
         std::min(problem.length, problem.lines) < 16;
}

}  // namespace cliffless::plan
