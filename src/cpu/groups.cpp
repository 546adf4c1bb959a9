#include "cpu/groups.hpp"

#include <algorithm>

#include "cpu/layout.hpp"

namespace cliffless::cpu {
namespace {

std::int64_t ideal_group_size(const GemmProblem& problem) {
  const std::int64_t elements = (problem.m + problem.n) * problem.k + problem.m * problem.n;
  return std::max<std::int64_t>(group_bytes / (elements * size_of(accumulator_of(problem.type))),
                                1);
}

bool lists_addresses(const GemmProblem& problem) {
  constexpr std::int64_t short_run = 16;
  return problem.batch.dims > 1 &&
         problem.batch.count[0] < std::min(short_run, ideal_group_size(problem));
}

}  // namespace

Job group_layout(const GemmProblem& problem) {
  const bool lists = lists_addresses(problem);
  const auto layout = [&](const Operand& operand) {
    return Matrices{.indirect = lists || operand.indirect,
                    .row_stride = operand.row_stride,
                    .col_stride = operand.col_stride,
                    .step = lists ? 1 : operand.batch_stride[0]};
  };
  const std::int64_t reachable = lists ? GroupWalker::max_listed : problem.batch.count[0];
  return {.m = problem.m,
          .n = problem.n,
          .k = problem.k,
          .count = std::min({ideal_group_size(problem), reachable, problem.batch.total}),
          .a = layout(problem.a),
          .b = layout(problem.b),
          .c = layout(problem.c),
          .alpha = problem.alpha.value,
          .beta = problem.beta.value};
}

GroupWalker::GroupWalker(const GemmProblem& problem, std::int64_t group_size, std::int64_t begin,
                         std::int64_t end)
    : batch_(problem.batch),
      operands_{&problem.a, &problem.b, &problem.c},
      element_bytes_(size_of(problem.type)),
      lists_(lists_addresses(problem)),
      group_size_(group_size),
      remaining_(end - begin) {
  for (int d = 0; d < batch_.dims; ++d) {
    position_[d] = begin % batch_.count[d];
    begin /= batch_.count[d];
    for (int x = 0; x < 3; ++x) offsets_[x] += position_[d] * operands_[x]->batch_stride[d];
  }
}

Group GroupWalker::next() {
  Group group{.count = std::min(group_size_, remaining_)};
  if (group.count == 0) return group;
  if (lists_) {
    turn_ ^= 1;
    for (std::int64_t i = 0; i < group.count; ++i) {
      for (int x = 0; x < 3; ++x) {
        addresses_[turn_][x][i] =
            operands_[x]->indirect ? *static_cast<const void* const*>(entry(x)) : entry(x);
      }
      advance(1);
    }
    for (int x = 0; x < 3; ++x) group.data[x] = static_cast<const void*>(addresses_[turn_][x]);
  } else {
    group.count = std::min(group.count, batch_.count[0] - position_[0]);
    for (int x = 0; x < 3; ++x) group.data[x] = entry(x);
    advance(group.count);
  }
  return group;
}

/// The current matrix, or for an indirect operand the pointer to it.
const void* GroupWalker::entry(int operand) const {
  const int bytes = operands_[operand]->indirect ? int{sizeof(void*)} : element_bytes_;
  return static_cast<const char*>(operands_[operand]->data) + offsets_[operand] * bytes;
}

/// Moves along dimension 0, at most to its end, and carries into the others.
void GroupWalker::advance(std::int64_t products) {
  remaining_ -= products;
  for (int d = 0; d < batch_.dims; ++d, products = 1) {
    const bool carries = position_[d] + products == batch_.count[d];
    const std::int64_t move = carries ? -position_[d] : products;
    position_[d] += move;
    for (int x = 0; x < 3; ++x) offsets_[x] += move * operands_[x]->batch_stride[d];
    if (!carries) return;
  }
}

}  // namespace cliffless::cpu
