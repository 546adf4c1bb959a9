// Permutes in boxes that stay in a core's cache, each of which uses its cache lines whole on both
// sides.
#include "cpu/permute.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "cpu/parallel.hpp"
#include "permute/box.hpp"

namespace cliffless::cpu {
namespace {

/// A call of memcpy costs about as much as moving so many words one by one.
constexpr int shortest_copied_run = 8;

struct Tables {
  std::vector<decltype(plan::BoxPlan::stores)::Place> segments;
  std::vector<std::int64_t> sources;  ///< of each word of a segment
  int run = 1;                        ///< so many words at a time are neighbours in the input too

  Tables(const plan::BoxPlan& plan, std::int64_t word_bytes)
      : segments(plan.store_count.whole), sources(plan.store_words.whole) {
    for (int i = 0; i < plan.store_count.whole; ++i) segments[i] = plan.stores.at(i);
    const int row = plan.row_words.value();
    for (int i = 0; i < plan.store_words.whole; ++i)
      sources[i] = i < row ? plan.row.at(i).from : sources[i - row] + plan.row_step;
    while (run < std::ssize(sources) && sources[run] == run * word_bytes) ++run;
  }
};

unsigned edges_of(const plan::BoxGrid& grid, unsigned number) {
  unsigned edges = 0;
  for (int i = 0; i < grid.rank; number /= grid.axes[i++].extent)
    edges |= (number + 1) % grid.axes[i].extent == 0 ? 1U << i : 0;
  return edges;
}

template <int bytes>
void move_box(const PermuteProblem& problem, const plan::BoxPlan& plan, const Tables& tables,
              unsigned number) {
  const auto box = plan.grid.at(number);
  const unsigned edges = edges_of(plan.grid, number);
  const int words = plan.store_words.given(edges);
  const std::int64_t* sources = tables.sources.data();
  for (int segment = 0; segment < plan.store_count.given(edges); ++segment) {
    const char* from = problem.in + box.from + tables.segments[segment].from;
    char* to = problem.out + box.to + tables.segments[segment].to;
    if (tables.run >= shortest_copied_run) {
      for (int i = 0; i < words; i += tables.run)
        std::memcpy(to + i * bytes, from + sources[i], std::min(tables.run, words - i) * bytes);
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < words; ++i) std::memcpy(to + i * bytes, from + sources[i], bytes);
    }
  }
}

}  // namespace

void permute(const PermuteProblem& problem, int threads) {
  constexpr std::array by_size = {move_box<1>, move_box<2>, move_box<4>, move_box<8>, move_box<16>};
  const auto move = by_size.at(std::countr_zero(static_cast<unsigned>(problem.word_bytes)));
  const plan::BoxPlan plan = plan::plan_box_on_cpu(problem);
  const Tables tables(plan, problem.word_bytes);
  const bool is_brief =
      static_cast<double>(problem.bytes()) < min_parallel_cycles * problem.word_bytes;
  parallel_ranges(is_brief ? 1 : threads, plan.boxes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t box = begin; box < end; ++box)
      move(problem, plan, tables, static_cast<unsigned>(box));
  });
}

Plan plan_permute(const PermuteProblem& problem) {
  return describe(plan::plan_box_on_cpu(problem), "cpu-boxes");
}

}  // namespace cliffless::cpu
