#include "cpu/small.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cpu/groups.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/lookahead.hpp"
#include "cpu/parallel.hpp"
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
  const double bytes = products * static_cast<double>(elements * size_of(problem.type));
  prefetches_ = problem.k > 0 && bytes > cached_bytes_per_thread * threads_;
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
  if (!prefetches_) {
    for (Group group = walker.next(); group.count > 0; group = walker.next()) {
      recipe.run(group.data, group.count, scratch, nullptr);
    }
    return;
  }

  const int bytes = size_of(problem_.type);
  const std::array lookaheads = {Lookahead(group_.a, group_.m, group_.k, bytes),
                                 Lookahead(group_.b, group_.k, group_.n, bytes),
                                 Lookahead(group_.c, group_.m, group_.n, bytes)};
  // How often a group's kernels tick is learnt from the groups before it.
  std::int64_t ticks = 0;
  for (Group group = walker.next(); group.count > 0;) {
    const Group upcoming = walker.next();
    Prefetcher prefetcher;
    for (int x = 0; x < 3 && ticks > 0; ++x) {
      prefetcher.streams[x] = lookaheads[x].start(upcoming.data[x], upcoming.count, ticks);
    }
    recipe.run(group.data, group.count, scratch, &prefetcher);
    ticks = std::max(ticks, prefetcher.ticks);
    group = upcoming;
  }
}

Plan SmallGemm::plan() const {
  return {
      "cpu-small",
      fmt::format("a product fits in a core's cache; {} {}, group: {}, copies: {}, threads: {}{}",
                  set_.name, recipe_.method(), group_.count, recipe_.copies(), threads_,
                  prefetches_ ? ", prefetching" : "")};
}

}  // namespace cliffless::cpu
