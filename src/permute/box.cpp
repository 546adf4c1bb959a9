#include "permute/box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "device/bank_conflicts.hpp"
#include "gemm/staged/staging.hpp"
#include "support/fail.hpp"

namespace cliffless::plan {
namespace {

/// Indices of the problem's axes.
using Axes = std::vector<int>;

/// Along which the input is contiguous. Gaps of less than a vector cost no more to load than to
/// skip.
Axes input_chain(const PermuteProblem& problem) {
  Axes chain(problem.axes.size());
  std::iota(chain.begin(), chain.end(), 0);
  std::ranges::sort(chain, {}, [&](int axis) { return problem.axes[axis].in; });
  std::int64_t span = problem.word_bytes;
  std::size_t length = 0;
  for (const int index : chain) {
    const PermutedAxis& axis = problem.axes[index];
    if (axis.in < span || axis.in >= span + vector_bytes) continue;
    span += (axis.extent - 1) * axis.in;
    chain[length++] = index;
  }
  chain.resize(length);
  return chain;
}

/// All but the last make a row, which has a table.
Axes output_chain(const PermuteProblem& problem) {
  constexpr std::int64_t most_row_words = 512;
  Axes chain;
  std::int64_t words = 1;
  for (const PermutedAxis& axis : problem.axes) {
    if (axis.out != words * problem.word_bytes || words > most_row_words) break;
    chain.push_back(static_cast<int>(chain.size()));
    words *= axis.extent;
  }
  return chain;
}

class Box {
 public:
  /// Doubles the shorter of its two segments, for as long as it takes at most `most_bytes`. So only
  /// the last axis of each is cut.
  Box(const PermuteProblem& problem, int most_bytes)
      : problem_(problem),
        inputs_(input_chain(problem)),
        outputs_(output_chain(problem)),
        all_(problem.axes.size()) {
    std::iota(all_.begin(), all_.end(), 0);
    extents_.fill(1);
    for (const PermutedAxis& axis : problem.axes) strides_[&axis - problem.axes.data()] = axis.in;
    while (true) {
      int first = first_cut(inputs_), second = first_cut(outputs_);
      // Two blocks that write parts of one sector cost more than two that read it.
      const int ratio = are_stores_aligned(sector_bytes) ? 1 : 4;
      if (first < 0 || (second >= 0 && store_words() * problem.word_bytes <= ratio * load_bytes()))
        std::swap(first, second);
      if (!grow(first >= 0 ? first : first_cut(all_), most_bytes) && !grow(second, most_bytes))
        break;
    }
    for (const int axis : all_) even_out(axis);
    // Each ragged end costs as much as a hundred bytes, so such stores also get what room is left.
    while (!are_stores_aligned(vector_bytes) && cut_fewer_parts(first_cut(outputs_), most_bytes))
      continue;
  }

  /// Of the axes in shared memory, where every address is the input's modulo 16.
  struct Layout {
    std::array<std::int64_t, 33> pitches;
    int slot = 0, tile_bytes = 0, tables_at = 0, shared_bytes = 0;
  };

  [[nodiscard]] Layout layout() const {
    Layout layout{strides_};
    const std::uint64_t loaded = in_segment(inputs_);
    const bool is_aligned = starts_on(vector_bytes, problem_.in, &PermutedAxis::in, loaded);
    layout.slot = is_aligned ? round_up(load_bytes(), vector_bytes)
                             : load_bytes() + vector_bytes - problem_.word_bytes;
    int bytes = layout.slot, loads = 1, words = 1;
    for (const int axis : all_) {
      words *= extents_[axis];
      if ((loaded >> axis & 1) != 0 || extents_[axis] == 1) continue;
      layout.pitches[axis] = congruent_pitch(bytes, problem_.axes[axis].in);
      bytes = static_cast<int>(layout.pitches[axis]) * extents_[axis];
      loads *= extents_[axis];
    }
    layout.tile_bytes = round_up(bytes + 2 * vector_bytes, 128);
    layout.tables_at = layout.tile_bytes +
                       2 * RowTable::copies(problem_.word_bytes) * RowTable::length(row_words());
    layout.shared_bytes = layout.tables_at + 8 * (loads + words / store_words());
    return layout;
  }

  [[nodiscard]] const std::array<std::int64_t, 33>& input_strides() const { return strides_; }

  [[nodiscard]] bool are_stores_aligned(int multiple) const {
    return starts_on(multiple, problem_.out, &PermutedAxis::out, in_segment(outputs_));
  }

  /// Stores come from where `pitches` lead.
  [[nodiscard]] BoxPlan plan(const std::array<std::int64_t, 33>& pitches) const {
    BoxPlan plan;
    const std::array<unsigned, 33> bits = add_grid(plan);
    const auto size_of = [&](int whole, int axis, std::int64_t each) {
      if (axis < 0) return BoxSize{whole, whole};
      const std::int64_t missing = round_up(extent_of(axis), extents_[axis]) - extent_of(axis);
      return BoxSize{whole, static_cast<int>(whole - missing * each), bits[axis]};
    };
    // The one of a segment's other axes that is cut comes last, so an edge only leaves out the end.
    const auto add_segments = [&](auto& walk, const Axes& chain, const auto& step_of) {
      Axes others = all_;
      std::erase_if(others, [&, own = in_segment(chain)](int axis) {
        return (own >> axis & 1) != 0 || extents_[axis] == 1;
      });
      std::ranges::stable_partition(others, [&](int axis) { return is_whole(axis); });
      int count = 1;
      for (const int axis : others) {
        walk.axes[walk.rank++] = {Divisor(extents_[axis]), step_of(axis)};
        count *= extents_[axis];
      }
      return others.empty() ? BoxSize()
                            : size_of(count, others.back(), count / extents_[others.back()]);
    };
    using Place = decltype(plan.row)::Place;
    plan.load_count = add_segments(plan.loads, inputs_,
                                   [&](int axis) { return Place{strides_[axis], pitches[axis]}; });
    plan.store_count = add_segments(plan.stores, outputs_, [&](int axis) {
      return Place{pitches[axis], problem_.axes[axis].out};
    });

    const int last_loaded = last_of(inputs_), last_stored = last_of(outputs_);
    plan.load_bytes =
        size_of(load_bytes(), last_loaded, last_loaded < 0 ? 0 : strides_[last_loaded]);
    plan.store_words = size_of(store_words(), last_stored, row_words());
    plan.row_words = Divisor(row_words());
    plan.row_step = last_stored < 0 ? 0 : pitches[last_stored];
    for (int axis = 0; axis < last_stored; ++axis)
      plan.row.axes[plan.row.rank++] = {Divisor(extents_[axis]), {pitches[axis]}};
    return plan;
  }

 private:
  [[nodiscard]] std::int64_t extent_of(int axis) const { return problem_.axes[axis].extent; }
  [[nodiscard]] bool is_whole(int axis) const { return extents_[axis] == extent_of(axis); }

  /// Or −1.
  [[nodiscard]] int first_cut(const Axes& chain) const {
    const auto found = std::ranges::find_if_not(chain, [&](int axis) { return is_whole(axis); });
    return found != chain.end() ? *found : -1;
  }

  /// Of a segment's axes, or −1.
  [[nodiscard]] int last_of(const Axes& chain) const {
    const int cut = first_cut(chain);
    return cut >= 0 || chain.empty() ? cut : chain.back();
  }

  /// A bit for each axis of a segment.
  [[nodiscard]] std::uint64_t in_segment(const Axes& chain) const {
    std::uint64_t bits = 0;
    for (const int axis : chain) {
      bits |= std::uint64_t{1} << axis;
      if (!is_whole(axis)) break;
    }
    return bits;
  }

  [[nodiscard]] int load_bytes() const {
    std::int64_t bytes = problem_.word_bytes;
    for (const int axis : inputs_) {
      bytes += (extents_[axis] - 1) * strides_[axis];
      if (!is_whole(axis)) break;
    }
    return static_cast<int>(bytes);
  }

  [[nodiscard]] int row_words() const {
    return std::accumulate(extents_.begin(), extents_.begin() + std::max(last_of(outputs_), 0), 1,
                           std::multiplies());
  }

  [[nodiscard]] int store_words() const {
    return outputs_.empty() ? 1 : row_words() * extents_[last_of(outputs_)];
  }

  /// Whether every segment along the axes in `own` does.
  [[nodiscard]] bool starts_on(int multiple, const char* first, std::int64_t PermutedAxis::* stride,
                               std::uint64_t own) const {
    std::uint64_t bits = reinterpret_cast<std::uintptr_t>(first);
    for (const int axis : all_) {
      const int step = (own >> axis & 1) != 0 ? extents_[axis] : 1;
      if (step < extent_of(axis)) bits |= step * (problem_.axes[axis].*stride);
    }
    return bits % multiple == 0;
  }

  bool grow_to(int axis, std::int64_t extent, int most_bytes) {
    const int before = std::exchange(extents_[axis], static_cast<int>(extent));
    if (layout().shared_bytes <= most_bytes) return true;
    extents_[axis] = before;
    return false;
  }

  bool grow(int axis, int most_bytes) {
    return axis >= 0 &&
           grow_to(axis, std::min<std::int64_t>(2 * extents_[axis], extent_of(axis)), most_bytes);
  }

  /// By a fifth, or else by one.
  bool cut_fewer_parts(int axis, int most_bytes) {
    if (axis < 0) return false;
    const std::int64_t parts = ceil_div(extent_of(axis), extents_[axis]) * 4 / 5;
    return grow_to(axis, ceil_div(extent_of(axis), parts), most_bytes);
  }

  /// As many parts, but more even, and with their cuts as well aligned.
  void even_out(int axis) {
    const std::int64_t even = ceil_div(extent_of(axis), ceil_div(extent_of(axis), extents_[axis]));
    const std::int64_t unit =
        sector_bytes / std::gcd(std::gcd(strides_[axis], problem_.axes[axis].out), sector_bytes);
    extents_[axis] = static_cast<int>(std::min<std::int64_t>(extents_[axis], round_up(even, unit)));
  }

  /// Near boxes come first, so that those which share sectors run together. The output's count for
  /// more. Returns each axis's bit.
  std::array<unsigned, 33> add_grid(BoxPlan& plan) const {
    Axes cut = all_;
    std::erase_if(cut, [&](int axis) { return is_whole(axis); });
    std::ranges::stable_sort(cut, {}, [&](int axis) {
      return extents_[axis] * std::min(4 * std::abs(strides_[axis]), problem_.axes[axis].out);
    });
    std::array<unsigned, 33> bits = {};
    for (const int axis : cut) {
      const std::int64_t count = ceil_div(extent_of(axis), extents_[axis]);
      plan.boxes *= count;
      if (plan.boxes > max_blocks) refuse("the array has over 2^31 block tiles");
      bits[axis] = 1U << plan.grid.rank;
      plan.grid.axes[plan.grid.rank++] = {
          static_cast<int>(count),
          {extents_[axis] * strides_[axis], extents_[axis] * problem_.axes[axis].out}};
    }
    return bits;
  }

  const PermuteProblem& problem_;
  Axes inputs_, outputs_, all_;
  std::array<int, 33> extents_;
  std::array<std::int64_t, 33> strides_ = {};  ///< of the input
};

/// The one with which the first warp's first gather takes the fewest passes.
int best_swizzle_shift(const BoxPlan& plan, int word_bytes) {
  std::array<int, warp_size> sources;
  for (int lane = 0; lane < warp_size; ++lane) {
    const auto [segment, vector] = plan.store_vectors.divide(lane);
    const auto [row, word] = plan.row_words.divide(vector * vector_bytes / word_bytes);
    sources[lane] = static_cast<int>(plan.stores.at(segment).from + row * plan.row_step +
                                     plan.row.at(word).from);
  }
  // The kernel swizzles two addresses in one word, and a longer shift would mix them.
  constexpr std::array shifts = {3, 4, 5, 6, 7, 8, 9};
  return std::ranges::min(shifts, {}, [&](int shift) {
    std::array swizzled = sources;
    for (int& at : swizzled) at ^= at >> shift & BoxPlan::swizzle_mask;
    return wavefronts(swizzled, word_bytes);
  });
}

}  // namespace

BoxPlan plan_box(const PermuteProblem& problem, const Card& card) {
  // Six blocks then share a large multiprocessor. Small problems are spread over the whole card.
  constexpr std::int64_t least_bytes = 6 << 10, most_bytes = 37 << 10;
  const std::int64_t share = problem.bytes() / (2 * card.multiprocessors);
  const Box box(problem, static_cast<int>(std::clamp(share + share / 4, least_bytes, most_bytes)));
  const Box::Layout layout = box.layout();
  BoxPlan plan = box.plan(layout.pitches);
  const int word = problem.word_bytes, store_bytes = plan.store_words.whole * word;
  plan.starts_aligned = box.are_stores_aligned(vector_bytes);
  plan.load_vectors = Divisor(ceil_div(layout.slot, vector_bytes));
  plan.store_vectors = Divisor(
      ceil_div(store_bytes + (plan.starts_aligned ? 0 : vector_bytes - word), vector_bytes));
  plan.longest_end = Divisor(std::max(std::min(vector_bytes - word, store_bytes) / word, 1));
  plan.swizzle_shift = best_swizzle_shift(plan, word);
  plan.tile_bytes = layout.tile_bytes;
  plan.tables_at = layout.tables_at;
  plan.shared_bytes = layout.shared_bytes;
  return plan;
}

BoxPlan plan_box_on_cpu(const PermuteProblem& problem) {
  const Box box(problem, 24 << 10);
  return box.plan(box.input_strides());
}

Plan describe(const BoxPlan& plan, const char* kernel) {
  return {
      kernel,
      fmt::format("{} boxes, each read as {} segments of {} bytes and written as {} of {} words",
                  plan.boxes, plan.load_count.whole, plan.load_bytes.whole, plan.store_count.whole,
                  plan.store_words.whole)};
}

}  // namespace cliffless::plan
