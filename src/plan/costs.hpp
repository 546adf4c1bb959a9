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
  copy_start,    ///< finding a thread's place in a copy
  chunk_copy,    ///< moving 16 bytes a thread
  ragged_copy,   ///< the same in runs that start or end within a chunk
  edge_copy,     ///< moving an element at the ragged end of a run
  element_copy,  ///< moving any other single element
  room,          ///< a kilobyte of shared memory, in which other data could be in flight
  held_room,     ///< a kilobyte held for a thousand of one thread's instructions
  lonely_room,   ///< a kilobyte, over the number of blocks that can cover each other's waits
};

struct CostWeight {
  std::string_view name;
  double cycles;
};

/// In multiprocessor cycles, as benchmarks/fit_costs.py fits them to an H100.
inline constexpr std::array<CostWeight, 20> cost_weights = {{
    {"warp", 50},
    {"tile", 5},
    {"tile_line", 0.5},
    {"step", 0.5},
    {"load", 0.25},
    {"widen_half", 0.25},
    {"widen_float", 0.7},
    {"fma", 0.25},
    {"half_mma", 0.7},
    {"double_mma", 2.5},
    {"output", 1.4},
    {"wavefront", 0.5},
    {"copy_start", 6},
    {"chunk_copy", 2.5},
    {"ragged_copy", 6},
    {"edge_copy", 4},
    {"element_copy", 2.5},
    {"room", 8},
    {"held_room", 15},
    {"lonely_room", 30},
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
