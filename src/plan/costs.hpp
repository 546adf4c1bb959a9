// The staged kernel's cost model: count what a plan does for one matrix, and weigh the counts.
// It only has to rank plans, so it leaves out the memory traffic, which they all share.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace cliffless::plan {

/// Actions are counted once for a warp, however many of its lanes take part.
enum class Cost {
  warp,          ///< starting and ending one
  tile,          ///< finding a tile's place
  tile_line,     ///< finding one of its rows or columns
  step,          ///< a turn of the loop along k
  load,          ///< reading an element from shared memory
  widen_half,    ///< converting it to f32 for an FMA
  widen_float,   ///< converting it to f64 for a tensor core
  fma,           ///< an f64 one counts twice
  half_mma,      ///< 16×8×8
  double_mma,    ///< 16×8×4
  output,        ///< scaling, rounding and writing an element
  wavefront,     ///< a pass over the banks of shared memory
  span_start,    ///< starting to copy a span
  copy_start,    ///< finding a thread's place in any other copy
  chunk_copy,    ///< moving 16 bytes a thread
  edge_copy,     ///< moving an element at the ragged end of a run
  element_copy,  ///< moving any other single element
  listed_copy,   ///< looking up the matrix for any of those three
  room,          ///< a kilobyte of shared memory, in which other data could be in flight
  held_room,     ///< a kilobyte held for a thousand of one thread's instructions
  lonely_room,   ///< a kilobyte, over the number of blocks that can cover each other's waits
};

struct CostWeight {
  std::string_view name;
  double cycles;
};

/// In multiprocessor cycles, as benchmarks/fit_costs.py fits them to an H100.
inline constexpr std::array<CostWeight, 21> cost_weights = {{
    {"warp", 45},
    {"tile", 8},
    {"tile_line", 0.34},
    {"step", 0.32},
    {"load", 0.23},
    {"widen_half", 0.05},
    {"widen_float", 0.2},
    {"fma", 0.12},
    {"half_mma", 0.86},
    {"double_mma", 0.3},
    {"output", 1.1},
    {"wavefront", 0.25},
    {"span_start", 25},
    {"copy_start", 12},
    {"chunk_copy", 4},
    {"edge_copy", 4},
    {"element_copy", 3.5},
    {"listed_copy", 4},
    {"room", 1},
    {"held_room", 7.7},
    {"lonely_room", 19},
}};

class Costs {
 public:
  Costs(std::initializer_list<std::pair<Cost, double>> counts = {}) {
    for (const auto& [cost, count] : counts) add(cost, count);
  }

  void add(Cost cost, double count) {
    counts_[static_cast<int>(cost)] += count;
    cycles_ += count * cost_weights[static_cast<int>(cost)].cycles;
  }

  void add(const Costs& other, double times = 1) {
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += times * other.counts_[i];
    cycles_ += times * other.cycles_;
  }

  [[nodiscard]] double cycles() const { return cycles_; }
  [[nodiscard]] const auto& counts() const { return counts_; }

 private:
  std::array<float, cost_weights.size()> counts_{};
  double cycles_ = 0;
};

}  // namespace cliffless::plan
