#include "plan/staged_cache.hpp"

#include <array>
#include <cstdint>
#include <unordered_map>

namespace cliffless::plan {
namespace {

/// Everything that plan_staged reads.
using Key = std::array<std::int64_t, 34>;

Key key_of(const GemmProblem& problem, const DeviceFacts& facts) {
  Key key{};
  auto* next = key.begin();
  const auto add = [&next](auto... values) {
    ((*next++ = static_cast<std::int64_t>(values)), ...);
  };
  add(facts.architecture, facts.multiprocessors, facts.shared_bytes_per_block,
      facts.shared_bytes_per_multiprocessor);
  add(problem.type, problem.m, problem.n, problem.k, problem.beta.is(0), planned_batch(problem));
  // The outermost count matters only through planned_batch.
  for (int d = 0; d + 1 < max_batch_dims; ++d)
    add(d + 1 < problem.batch.dims ? problem.batch.count[d] : 0);
  for (const Operand* operand : {&problem.a, &problem.b, &problem.c}) {
    add(operand->indirect ? -operand->alignment : operand->alignment, operand->row_stride,
        operand->col_stride);
    for (const std::int64_t stride : operand->batch_stride) add(stride);
  }
  return key;
}

struct Hash {
  std::size_t operator()(const Key& key) const noexcept {
    std::size_t hash = 0;
    for (const std::int64_t value : key) hash = hash * 1000003 + static_cast<std::size_t>(value);
    return hash;
  }
};

}  // namespace

const StagedPlan* cached_plan_staged(const GemmProblem& problem, const DeviceFacts& facts) {
  constexpr std::size_t capacity = 4096;  // about 5 MB
  thread_local std::unordered_map<Key, std::optional<StagedPlan>, Hash> plans;
  const Key key = key_of(problem, facts);
  auto found = plans.find(key);
  if (found == plans.end()) {
    if (plans.size() == capacity) plans.clear();
    found = plans.emplace(key, plan_staged(problem, facts)).first;
  }
  const std::optional<StagedPlan>& plan = found->second;
  return plan ? &*plan : nullptr;
}

}  // namespace cliffless::plan
