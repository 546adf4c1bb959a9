// A block's matrices in shared memory, and the ways to share them out among its threads.
#pragma once

#include <algorithm>

#include "linalg/group.hpp"
#include "linalg/plan.hpp"
#include "linalg/scalars.hpp"
#include "linalg/small_matrix.hpp"

namespace cliffless::linalg {

/// The side is an int, or a std::integral_constant, which makes the pitches constants too.
template <class Block, class T, class Side>
class Staged {
 public:
  CLIFFLESS_DEVICE Staged(const Arguments& args, int count, Side side)
      : args_(args), count_(count), side_(side) {}

  [[nodiscard]] CLIFFLESS_DEVICE const Arguments& args() const { return args_; }
  [[nodiscard]] CLIFFLESS_DEVICE Side side() const { return side_; }

  [[nodiscard]] CLIFFLESS_DEVICE auto a(int m) const { return in<T>(args_.a, m); }
  [[nodiscard]] CLIFFLESS_DEVICE auto b(int m) const { return in<T>(args_.b, m); }
  [[nodiscard]] CLIFFLESS_DEVICE auto pivots(int m) const {
    return in<std::int32_t>(args_.pivots, m);
  }
  [[nodiscard]] CLIFFLESS_DEVICE auto reals(int m) const { return in<RealOf<T>>(args_.reals, m); }
  [[nodiscard]] CLIFFLESS_DEVICE std::int32_t& info(int m) const {
    return Matrix<std::int32_t>{Block::shared() + args_.statuses, 0}(m);
  }

  /// Gives each matrix to a thread.
  template <class Work>
  CLIFFLESS_DEVICE void for_each_matrix(const Work& work) const {
    CLIFFLESS_ROLLED
    for (int m = Block::thread(); m < count_; m += Block::threads()) work(m);
  }

  /// Gives each matrix to as many threads as there are to spare. `work(m, first, step)` takes every
  /// `step`th column from `first` on.
  template <class Work>
  CLIFFLESS_DEVICE void share_columns(int columns, const Work& work) const {
    const auto [first, m] = args_.matrices.divide(Block::thread());
    if (first >= std::min(args_.threads_of_matrix, columns)) return;
    CLIFFLESS_ROLLED
    for (int own = m; own < count_; own += Block::threads())
      work(own, first, args_.threads_of_matrix);
  }

  template <class Work>
  CLIFFLESS_DEVICE void for_each_column(int columns, const Work& work) const {
    share_columns(columns, [&](int m, int first, int step) {
      CLIFFLESS_ROLLED
      for (int j = first; j < columns; j += step) work(m, j);
    });
  }

  /// Gives each of `parts` of each matrix to a group, by `work(group, m, part)`.
  template <class Work>
  CLIFFLESS_DEVICE void for_each_group(int parts, const Work& work) const {
    using Warp = typename Block::Warp;
    const auto [slot, rank] = args_.lanes.divide(Block::thread() % warp_lanes);
    CLIFFLESS_ROLLED
    for (int first = Block::warp() * args_.groups_of_warp; first < args_.matrices.value() * parts;
         first += Block::threads() / warp_lanes * args_.groups_of_warp) {
      const auto own = args_.matrices.divide(first + slot);
      const bool works =
          slot < args_.groups_of_warp && own.quotient < parts && own.remainder < count_;
      // An idle lane reads along with one that works in its own warp, so that it races with none.
      const int worker = Warp::last_voter(works);
      if (worker < 0) continue;
      const auto [part, m] =
          args_.matrices.divide(Warp::shuffle(first + slot, works ? Block::thread() : worker));
      work(Group<Warp>{args_.lanes.value(), slot * args_.lanes.value(),
                       works ? rank : Group<Warp>::idle_rank},
           m, part);
    }
  }

 private:
  template <class Element>
  [[nodiscard]] CLIFFLESS_DEVICE Matrix<Element> in(const Transfer& x, int m) const {
    return {Block::shared() + (x.start + m * x.matrix_bytes),
            pitch_of(side_) * int{sizeof(Element)}};
  }

  const Arguments& args_;
  int count_;
  Side side_;
};

}  // namespace cliffless::linalg
