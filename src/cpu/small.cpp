#include "cpu/small.hpp"

#include <fmt/format.h>

#include "cpu/groups.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/layout.hpp"
#include "cpu/parallel.hpp"
#include "cpu/pipeline.hpp"
#include "cpu/scratch.hpp"

namespace cliffless::cpu {

SmallGemm::SmallGemm(const GemmProblem& problem, const InstructionSet& set, int threads)
    : problem_(problem),
      set_(set),
      group_(group_layout(problem)),
      recipe_(kernels_for(set, problem.type), problem.type, problem.type, group_,
              problem.batch.total) {
  const auto products = static_cast<double>(problem.batch.total);
  threads_ = products * recipe_.cycles_per_product() < min_parallel_cycles ? 1 : threads;

  constexpr double cached_bytes_per_thread = 1 << 20;
  const std::int64_t elements = (problem.m + problem.n) * problem.k + problem.m * problem.n;
  const std::int64_t product_bytes = elements * size_of(problem.type);
  const double bytes = products * static_cast<double>(product_bytes);
  prefetches_ = problem.k > 0 && bytes > cached_bytes_per_thread * threads_;

  // Streamed results leave the cache, so the batch must be well past a core's share of its last
  // level. A product larger than a group would push the waiting results out of the first level.
  constexpr double streamed_bytes_per_thread = 16 << 20;
  streams_ = prefetches_ && set.finish_writes != nullptr && problem.beta.is(0) &&
             bytes > streamed_bytes_per_thread * threads_ && product_bytes <= group_bytes &&
             is_gapless(group_.c, problem.m, problem.n);
}

void SmallGemm::run() const {
  parallel_ranges(threads_, problem_.batch.total,
                  [this](std::int64_t begin, std::int64_t end) { run_range(begin, end); });
}

void SmallGemm::run_range(std::int64_t begin, std::int64_t end) const {
  Recipe recipe = recipe_;
  Scratch memory;
  char* scratch = memory.reserve(recipe_.scratch_bytes());
  GroupWalker walker(problem_, group_.count, begin, end);
  if (prefetches_) {
    Pipeline(set_, group_, size_of(problem_.type), streams_).run(recipe, walker, scratch);
    return;
  }
  for (Group group = walker.next(); group.count > 0; group = walker.next()) {
    recipe.run(group.data, group.count, scratch, nullptr);
  }
}

Plan SmallGemm::plan() const {
  return {
      "cpu-small",
      fmt::format("a product fits in a core's cache; {} {}, group: {}, copies: {}, threads: {}{}{}",
                  set_.name, recipe_.method(), group_.count, recipe_.copies(), threads_,
                  prefetches_ ? ", prefetching" : "", streams_ ? ", streaming c" : "")};
}

}  // namespace cliffless::cpu
