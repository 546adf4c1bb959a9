// The staged kernel's cost model: count what a plan does for one matrix, and weigh the counts.
// It only has to rank plans, so it leaves out the memory traffic, which they all share.
#pragma once

#include <array>
#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace cliffless::plan {

/// Actions are counted once for a warp, however many of its lanes take part.
enum class Cost {
  bulk_warp,      ///< starting and ending one, where there are only bulk spans
  layout_warp,    ///< and where there is more
  tile,           ///< finding a tile's place
  tile_line,      ///< finding one of its rows or columns
  load,           ///< reading an element from shared memory
  widen_half,     ///< converting it to f32 for an FMA
  fma,            ///< an f64 one counts twice
  half_mma,       ///< 16×8×8
  output,         ///< scaling, rounding and writing an element
  bulk_start,     ///< starting to copy a span
  copy_start,     ///< finding a thread's place in any other copy
  vector_copy,    ///< moving 16 bytes a thread
  edge_copy,      ///< moving an element at the ragged end of a run
  element_copy,   ///< moving any other single element
  listed_copy,    ///< looking up the matrix for any of those three
  held_buffer,    ///< a kilobyte of shared memory, held for a thousand of one thread's instructions
  lonely_buffer,  ///< a kilobyte, over the number of blocks that can cover each other's waits
  wavefront,      ///< a pass over the banks of shared memory, which work beside all the rest
};

struct CostWeight {
  std::string_view name;
  double cycles;
};

/// In multiprocessor cycles, as benchmarks/fit_costs.py fits them to an H100.
inline constexpr std::array<CostWeight, 18> cost_weights = {{
    {"bulk_warp", 12},
    {"layout_warp", 130},
    {"tile", 13},
    {"tile_line", 1.26},
    {"load", 0.47},
    {"widen_half", 0.035},
    {"fma", 0.01},
    {"half_mma", 0.45},
    {"output", 1.3},
    {"bulk_start", 20},
    {"copy_start", 18.4},
    {"vector_copy", 5.2},
    {"edge_copy", 6},
    {"element_copy", 7.1},
    {"listed_copy", 7.2},
    {"held_buffer", 10.1},
    {"lonely_buffer", 28},
    {"wavefront", 0.98},
}};

class Costs {
 public:
  Costs(std::initializer_list<std::pair<Cost, double>> counts = {}) {
    for (const auto& [cost, count] : counts) add(cost, count);
  }

  void add(Cost cost, double count) {
    counts_[static_cast<int>(cost)] += count;
    (cost == Cost::wavefront ? bank_cycles_ : issue_cycles_) +=
        count * cost_weights[static_cast<int>(cost)].cycles;
  }

  void add(const Costs& other, double times = 1) {
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += times * other.counts_[i];
    issue_cycles_ += times * other.issue_cycles_;
    bank_cycles_ += times * other.bank_cycles_;
  }

  [[nodiscard]] double issue_cycles() const { return issue_cycles_; }

  /// A soft maximum of the two: their 6-norm.
  [[nodiscard]] double cycles() const {
    const auto sixth_power = [](double x) { return x * x * x * x * x * x; };
    return std::cbrt(std::sqrt(sixth_power(issue_cycles_) + sixth_power(bank_cycles_)));
  }

  [[nodiscard]] double count_of(Cost cost) const { return counts_[static_cast<int>(cost)]; }
  [[nodiscard]] const auto& counts() const { return counts_; }

 private:
  std::array<float, cost_weights.size()> counts_{};
  double issue_cycles_ = 0;
  double bank_cycles_ = 0;
};

}  // namespace cliffless::plan
