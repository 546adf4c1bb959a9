// Moves a block's matrices between global and shared memory, an element at a time. That serves any
// strides and pointer arrays alike, skips a triangle that is not needed, and lets shared memory
// have the pitches that keep clear of bank conflicts.
#pragma once

#include <algorithm>
#include <cstdint>

#include "linalg/arguments.hpp"
#include "linalg/small_matrix.hpp"
#include "linalg/steps.hpp"

namespace cliffless::linalg {

/// Of each matrix.
struct Window {
  std::int64_t first_column;  ///< in global memory
  int columns;
  Part part = Part::whole;
};

template <class Element>
struct Moving {
  const Transfer& transfer;
  const Operand& operand;
};

template <class Block>
class Mover {
 public:
  /// For the `count` matrices from `first` on.
  CLIFFLESS_DEVICE Mover(const Arguments& args, std::int64_t first, int count)
      : args_(args), first_(first), count_(count) {}

  /// Puts the addresses of the operands that are listed in their tables, and notes whether they are
  /// evenly spaced, as those of a pointer array nearly always are.
  template <class... Elements>
  CLIFFLESS_DEVICE void list_addresses(Moving<Elements>... operands) {
    CLIFFLESS_ROLLED
    for (int m = Block::thread(); m < count_; m += Block::threads()) {
      // All are asked for before one is waited for.
      const auto put = [&](auto... addresses) {
        ((operands.transfer.is_listed ? table_of(operands.transfer)(m) = addresses : 0), ...);
      };
      put(address_of(operands, first_ + m)...);
    }
    Block::synchronize();
    bool are_even = true;
    CLIFFLESS_ROLLED
    for (int m = Block::thread() + 2; m < count_; m += Block::threads())
      ((are_even &= follows_evenly(operands.transfer, m)), ...);
    are_even_ = Block::all(are_even);
  }

  /// What lies outside the window's part becomes zero. Block::wait_for_loads() must follow.
  template <class T>
  CLIFFLESS_DEVICE void load(const Transfer& transfer, Window window) const {
    for_each_element(transfer, window, [](Address shared, std::uint64_t global, bool is_inside) {
      Block::template start_load<T>(shared, global, is_inside);
    });
  }

  template <class T>
  CLIFFLESS_DEVICE void store(const Transfer& transfer, Window window, bool conjugates) const {
    for_each_element(transfer, window, [=](Address shared, std::uint64_t global, bool is_inside) {
      Block::store(global, conjugated_if(conjugates, element_at<T>(shared)), is_inside);
    });
  }

 private:
  CLIFFLESS_DEVICE static Matrix<std::uint64_t> table_of(const Transfer& transfer) {
    return {Block::shared() + transfer.table, 0};
  }

  template <class T>
  [[nodiscard]] CLIFFLESS_DEVICE std::uint64_t address_of(Moving<T> x, std::int64_t index) const {
    if (!x.transfer.is_listed) return 0;
    const Batch& batch = args_.problem.batch;
    // A later block then finds its pointers in the cache.
    if (x.operand.indirect && batch.dims == 1 && index + args_.resident_matrices < batch.total) {
      Block::prefetch(x.transfer.address +
                      (index + args_.resident_matrices) * x.operand.batch_stride[0] * sizeof(T*));
    }
    return reinterpret_cast<std::uint64_t>(address_in<T>(x.operand, batch, index));
  }

  CLIFFLESS_DEVICE static bool follows_evenly(const Transfer& x, int m) {
    const Matrix<std::uint64_t> table = table_of(x);
    return !x.is_listed || table(m) - table(m - 1) == table(1) - table(0);
  }

  /// One thread's elements, which are evenly spaced in both memories.
  struct Run {
    Address shared;
    std::uint64_t global;
    int count;
    int shared_step;
    std::int64_t global_step;
    /// An element is inside if its segment, counted from the first that is, is below `inside`.
    unsigned segment, segment_step, inside;
  };

  template <class Move>
  CLIFFLESS_DEVICE void for_each_element(const Transfer& x, Window window, const Move& move) const {
    const int first_place = (Block::thread() - x.first_thread) & (Block::threads() - 1);
    if (first_place >= x.most_places) return;
    const int length = x.by_rows ? window.columns : x.length.value();
    const int segments = x.by_rows ? x.segments : window.columns;
    const bool ends_at_diagonal = window.part == (x.by_rows ? Part::upper : Part::lower);
    const bool starts_at_diagonal = window.part == (x.by_rows ? Part::lower : Part::upper);
    std::uint64_t first = x.address + first_ * x.matrix_stride;
    std::int64_t spacing = x.matrix_stride;
    if (x.is_listed) {
      first = table_of(x)(0);
      spacing = static_cast<std::int64_t>(table_of(x)(std::min(count_ - 1, 1)) - first);
    }
    const std::int64_t window_offset =
        window.first_column * (x.by_rows ? x.element_stride : x.segment_stride);

    const bool is_even = are_even_ || !x.is_listed;
    const bool walks_matrices = is_even && x.walks_matrices;
    const Divisor across = walks_matrices ? x.all_segments : x.segments_at_once;
    const Divisor along = walks_matrices ? x.matrices_at_once : x.segments_at_once;
    const int places = x.length.value() * across.value() *
                       (walks_matrices ? std::min(along.value(), count_) : count_);
    Run run{};
    run.shared_step = along.value() * (walks_matrices ? x.matrix_bytes : x.segment_step);
    run.global_step = along.value() * (walks_matrices ? spacing : x.segment_stride);
    run.segment_step = walks_matrices ? 0 : along.value();
    CLIFFLESS_ROLLED
    for (int place = first_place; place < places; place += Block::threads()) {
      const auto [rest, at] = x.length.divide(place);
      const auto [matrix, segment] = across.divide(rest);
      if (at >= length || segment >= segments) continue;
      run.shared = Block::shared() + (x.start + matrix * x.matrix_bytes + at * x.element_step +
                                      segment * x.segment_step);
      run.global = (is_even ? first + matrix * spacing : table_of(x)(matrix)) + window_offset +
                   at * x.element_stride + segment * x.segment_stride;
      run.count =
          along.divide((walks_matrices ? count_ - matrix : segments - segment) + along.value() - 1)
              .quotient;
      const int first_inside = starts_at_diagonal ? at : 0;
      run.segment = segment - first_inside;
      run.inside = (ends_at_diagonal ? at + 1 : segments) - first_inside;
      if (window.part == Part::whole) {
        walk<false>(run, move);
      } else {
        walk<true>(run, move);
      }
    }
  }

  template <bool is_masked, class Move>
  CLIFFLESS_DEVICE static void walk(Run run, const Move& move) {
    const auto take = [&](int elements) {
      CLIFFLESS_UNROLLED
      for (int i = 0; i < elements; ++i) {
        move(run.shared, run.global, !is_masked || run.segment < run.inside);
        run.shared = Block::pinned(run.shared + run.shared_step);
        run.global = Block::pinned(run.global + run.global_step);
        run.segment += run.segment_step;
      }
    };
    CLIFFLESS_ROLLED
    for (int left = run.count; left >= 8; left -= 8) take(8);
    if ((run.count & 4) != 0) take(4);
    if ((run.count & 2) != 0) take(2);
    if ((run.count & 1) != 0) take(1);
  }

  const Arguments& args_;
  std::int64_t first_;
  int count_;
  bool are_even_ = true;
};

}  // namespace cliffless::linalg
