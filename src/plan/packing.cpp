#include "plan/packing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace cliffless::plan {
namespace {

constexpr std::size_t copy_alignment = 256;

/// An operand with the sizes that it has, and those that its copy gets.
struct Role {
  Operand GemmProblem::* operand;
  std::int64_t rows, cols, grown_rows, grown_cols;
};

GemmProblem grown(GemmProblem problem, const PackingPlan& plan) {
  problem.m = round_up(problem.m, plan.m_unit);
  problem.n = round_up(problem.n, plan.n_unit);
  problem.k = round_up(problem.k, plan.k_unit);
  return problem;
}

std::vector<Role> copied_in(const GemmProblem& x, const PackingPlan& plan) {
  const GemmProblem to = grown(x, plan);
  std::vector<Role> roles;
  if (plan.a) roles.push_back({&GemmProblem::a, x.m, x.k, to.m, to.k});
  if (plan.b) roles.push_back({&GemmProblem::b, x.k, x.n, to.k, to.n});
  if (plan.c) roles.push_back({&GemmProblem::c, x.m, x.n, to.m, to.n});
  return roles;
}

bool lies_by_rows(const Operand& operand) {
  return std::abs(operand.col_stride) < std::abs(operand.row_stride);
}

/// An operand's aligned twin, which lies the same way. What the batch shares is in it once.
struct Twin {
  Operand operand;
  Batch batch;
  std::size_t bytes;
};

Twin twin_of(const Role& role, const GemmProblem& problem) {
  const Operand& given = problem.*role.operand;
  const int element_bytes = size_of(problem.type);
  const bool by_rows = lies_by_rows(given);
  const std::int64_t length = by_rows ? role.grown_cols : role.grown_rows;
  // The copy engine reads whole cache lines best, but short lines cannot spare the padding.
  const int unit_bytes = length * element_bytes >= 1024 ? 128 : 16;
  const std::int64_t ld = round_up(length, unit_bytes / element_bytes);
  Twin twin{{.alignment = 16,
             .row_stride = by_rows ? ld : 1,
             .col_stride = by_rows ? 1 : ld,
             .name = given.name},
            problem.batch,
            0};
  std::int64_t elements = ld * (by_rows ? role.grown_rows : role.grown_cols);
  twin.batch.total = 1;
  for (int d = 0; d < problem.batch.dims; ++d) {
    if (given.batch_stride[d] == 0) twin.batch.count[d] = 1;
    if (twin.batch.count[d] > 1) twin.operand.batch_stride[d] = elements;
    elements *= twin.batch.count[d];
    twin.batch.total *= twin.batch.count[d];
  }
  twin.bytes = round_up(static_cast<std::size_t>(elements * element_bytes), copy_alignment);
  return twin;
}

LineCopy copy_to(const Twin& twin, const Role& role, const GemmProblem& problem) {
  const auto extent = [](std::int64_t rows, std::int64_t cols) {
    return LineCounts{static_cast<int>(rows), static_cast<int>(cols)};
  };
  LineCopy copy{size_of(problem.type),        twin.batch,
                problem.*role.operand,        twin.operand,
                extent(role.rows, role.cols), extent(role.grown_rows, role.grown_cols)};
  if (!lies_by_rows(copy.from)) return copy;
  for (Operand* x : {&copy.from, &copy.to}) std::swap(x->row_stride, x->col_stride);
  for (LineCounts* x : {&copy.given, &copy.filled}) std::swap(x->length, x->lines);
  return copy;
}

PackedPiece pack(const GemmProblem& piece, const PackingPlan& plan, std::uintptr_t scratch) {
  PackedPiece packed{.before = {}, .product = grown(piece, plan), .after = {}};
  for (const Role& role : copied_in(piece, plan)) {
    Twin twin = twin_of(role, piece);
    twin.operand.data = reinterpret_cast<const void*>(std::exchange(scratch, scratch + twin.bytes));
    packed.product.*role.operand = twin.operand;
    const LineCopy in = copy_to(twin, role, piece);
    const bool is_c = role.operand == &GemmProblem::c;
    if (!is_c || !piece.beta.is(0)) packed.before.push_back(in);
    if (is_c) packed.after = {{in.element_bytes, in.batch, in.to, in.from, in.given, in.given}};
  }
  return packed;
}

std::size_t bytes_for(const GemmProblem& piece, const PackingPlan& plan) {
  std::size_t bytes = 0;
  for (const Role& role : copied_in(piece, plan)) bytes += twin_of(role, piece).bytes;
  return bytes;
}

/// Returns whether it could be cut into a fair number of pieces that fit.
bool cut(const GemmProblem& problem, const PackingPlan& plan, std::vector<GemmProblem>& pieces) {
  constexpr std::size_t most_pieces = 1024;
  constexpr std::int64_t least_side_to_cut = 256;
  if (bytes_for(problem, plan) <= plan.copy_bytes) {
    pieces.push_back(problem);
    return pieces.size() <= most_pieces;
  }
  const bool has_pointers = problem.a.indirect || problem.b.indirect || problem.c.indirect;
  if (problem.batch.total == 1 &&
      (has_pointers || std::max(problem.m, problem.n) < least_side_to_cut))
    return false;
  const auto [first, second] = halves(problem);
  return cut(first, plan, pieces) && cut(second, plan, pieces);
}

/// The terms of a time, fitted on an H100. Only the ratios between them matter.
struct Pace {
  double operations, bytes;  ///< a second
  double start_seconds;

  [[nodiscard]] double seconds_for(const GemmProblem& x) const {
    const auto [m, n, k, count] =
        std::array<double, 4>{1.0 * x.m, 1.0 * x.n, 1.0 * x.k, 1.0 * x.batch.total};
    const double elements = m * k + k * n + (x.beta.is(0) ? 1 : 2) * m * n;
    return start_seconds +
           count * (2 * m * n * k / operations + elements * size_of(x.type) / bytes);
  }
};

/// In cuBLAS, or else in the general kernel at its slowest: the chooser knows where it is quicker.
Pace pace_as_given(const GemmProblem& problem, bool cublas_takes_it) {
  if (!cublas_takes_it) return {size_of(problem.type) == 2 ? 55e12 : 15e12, 2e12, 12e-6};
  return alignment_for_cublas(problem) == 2 ? Pace{137e12, 1.1e12, 9e-6}
                                            : Pace{208e12, 2.4e12, 7e-6};
}

double seconds_for(const PackedPiece& piece) {
  const Pace aligned{size_of(piece.product.type) == 2 ? 970e12 : 48e12, 5.7e12, 4e-6};
  constexpr Pace copying{0, 2.3e12, 4e-6};
  double seconds = aligned.seconds_for(piece.product);
  for (const auto* copies : {&piece.before, &piece.after}) {
    if (!copies->empty()) seconds += copying.start_seconds;
    for (const LineCopy& x : *copies)
      seconds +=
          2.0 * x.element_bytes * x.filled.length * x.filled.lines * x.batch.total / copying.bytes;
  }
  return seconds;
}

/// With `realigns`, for the kernels that need lines to start and end on 16 bytes.
PackingPlan choose_copies(const GemmProblem& x, bool realigns) {
  constexpr int unit = 8;
  const auto unit_for = [realigns](std::int64_t size, bool is_along_lines) {
    return realigns && is_along_lines && size % unit != 0 ? unit : 1;
  };
  PackingPlan plan{.m_unit = unit_for(x.m, !lies_by_rows(x.a) || !lies_by_rows(x.c)),
                   .n_unit = unit_for(x.n, lies_by_rows(x.b) || lies_by_rows(x.c)),
                   .k_unit = unit_for(x.k, lies_by_rows(x.a) || !lies_by_rows(x.b))};
  const auto is_awkward = [&](const Operand& operand, std::int64_t rows, std::int64_t cols) {
    return operand.indirect || !blas_layout(operand, rows, cols).valid ||
           std::ranges::min(operand.batch_stride) < 0 ||
           (realigns && alignment_of_lines(operand, size_of(x.type)) < 16);
  };
  plan.a = plan.m_unit > 1 || plan.k_unit > 1 || is_awkward(x.a, x.m, x.k);
  plan.b = plan.k_unit > 1 || plan.n_unit > 1 || is_awkward(x.b, x.k, x.n);
  plan.c = plan.m_unit > 1 || plan.n_unit > 1 || is_awkward(x.c, x.m, x.n);
  return plan;
}

}  // namespace

std::optional<PackingPlan> plan_packing(const GemmProblem& problem, const DeviceFacts& facts,
                                        std::size_t scratch_bytes) {
  // The copies would read a and b even if an alpha on the device turned out to be 0.
  if (problem.k == 0 || problem.alpha.pointer != nullptr) return std::nullopt;
  const bool cublas_takes_it = plan_cublas_calls(problem, scratch_bytes).obstacle == nullptr;
  // Only Hopper's best kernels are known to need alignment, and only for halves.
  const bool realigns = size_of(problem.type) == 2 && facts.architecture >= 90;
  if (cublas_takes_it && (!realigns || alignment_for_cublas(problem) == 16)) return std::nullopt;

  PackingPlan plan = choose_copies(problem, realigns);
  const std::size_t workspace = std::min(cublas_workspace_bytes, scratch_bytes / 4);
  plan.copy_bytes = std::min(most_packed_bytes, scratch_bytes - workspace);
  std::vector<GemmProblem> pieces;
  if (!cut(problem, plan, pieces)) return std::nullopt;

  double seconds = 0;
  plan.copy_bytes = 0;
  for (const GemmProblem& piece : pieces) {
    const PackedPiece packed = pack(piece, plan, 0);
    if (plan_cublas_calls(packed.product, workspace).obstacle != nullptr) return std::nullopt;
    plan.copy_bytes = std::max(plan.copy_bytes, bytes_for(piece, plan));
    seconds += seconds_for(packed);
  }
  plan.scratch_bytes = plan.copy_bytes + workspace;
  plan.microseconds = 1e6 * seconds;
  if (seconds > 0.85 * pace_as_given(problem, cublas_takes_it).seconds_for(problem))
    return std::nullopt;
  return plan;
}

std::vector<PackedPiece> packed_pieces(const GemmProblem& problem, const PackingPlan& plan,
                                       const char* scratch) {
  std::vector<GemmProblem> pieces;
  cut(problem, plan, pieces);
  std::vector<PackedPiece> packed;
  packed.reserve(pieces.size());
  for (const GemmProblem& piece : pieces)
    packed.push_back(pack(piece, plan, reinterpret_cast<std::uintptr_t>(scratch)));
  return packed;
}

std::string describe(const PackingPlan& plan) {
  return fmt::format("copies of{}{}{} take {} bytes", plan.a ? " a" : "", plan.b ? " b" : "",
                     plan.c ? " c" : "", plan.copy_bytes);
}

}  // namespace cliffless::plan
