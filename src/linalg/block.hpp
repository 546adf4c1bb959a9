// One block's work on consecutive matrices: load, factorise, substitute, store. Each operation so
// takes one pass through memory. Nothing overlaps within a block: while one computes, the others on
// its multiprocessor load.
//
// `Block` is the machine: cuda/kernel.cuh has the real one, and the tests have one for the host.
#pragma once

#include "linalg/mover.hpp"
#include "linalg/staged.hpp"
#include "linalg/workers.hpp"

namespace cliffless::linalg {

template <class Block, class T, Workers workers, Factoring factoring, bool solves>
class BlockProgram {
 public:
  CLIFFLESS_DEVICE BlockProgram(const Arguments& args, unsigned block)
      : args_(args),
        column_split_(is_split() ? block % args.column_splits : 0),
        first_(std::int64_t{is_split() ? block / args.column_splits : block} *
               args.matrices.value()),
        count_(static_cast<int>(
            std::min<std::int64_t>(x().batch.total - first_, args.matrices.value()))),
        mover_(args, first_, count_) {}

  CLIFFLESS_DEVICE void run() {
    if (args_.lists_addresses) list_addresses();
    mover_.template load<T>(args_.a, {0, args_.side, part_to_read()});
    if (factoring == Factoring::none) mover_.template load<std::int32_t>(args_.pivots, {0, 1});
    if (solves) mover_.template load<T>(args_.b, first_window());
    Block::wait_for_loads();
    with_staged([&](const auto& staged) {
      Team::factor(staged, [&](int m, int info) { conclude(staged, m, info); });
    });
    Block::synchronize();
    if constexpr (solves) {
      solve();
    } else {
      store_factors();
    }
  }

 private:
  using Real = RealOf<T>;
  using Team = WorkersOf<Block, T, workers, factoring>;

  static constexpr bool is_eigen = factoring == Factoring::eigen;

  [[nodiscard]] CLIFFLESS_DEVICE const Problem& x() const { return args_.problem; }
  [[nodiscard]] CLIFFLESS_DEVICE bool is_split() const { return solves && args_.column_splits > 1; }

  /// A constant where it can be.
  [[nodiscard]] CLIFFLESS_DEVICE Part part_to_read() const {
    if (factoring == Factoring::none) return x().steps.read;
    return factoring == Factoring::lu ? Part::whole : Part::lower;
  }

  template <class Work>
  CLIFFLESS_DEVICE void with_staged(const Work& work) const {
    Team::with_side(args_.side, [&](auto side) {
      work(Staged<Block, T, decltype(side)>(args_, count_, side));
    });
  }

  CLIFFLESS_DEVICE void list_addresses() {
    const Moving<T> a{args_.a, x().a}, result{args_.result, x().result}, b{args_.b, x().b};
    const Moving<std::int32_t> pivots{args_.pivots, x().pivots};
    if constexpr (solves) {
      mover_.list_addresses(a, result, b, pivots);
    } else if constexpr (is_eigen) {
      mover_.list_addresses(a, result, Moving<Real>{args_.reals, x().reals});
    } else {
      mover_.list_addresses(a, result, pivots);
    }
  }

  /// Once matrix m has its factors.
  template <class Staged>
  CLIFFLESS_DEVICE void conclude(const Staged& staged, int m, int info) const {
    const Matrix<T> a = staged.a(m);
    const int n = staged.side();
    if (factoring == Factoring::lu && !solves) {
      // A thread has taken a side of 0 for 1.
      if (x().is_determinant())
        return write_determinant<T>(x(), first_ + m, args_.side, a, staged.pivots(m));
      if (args_.side == 0) info = 0;
    }
    if (solves) staged.info(m) = info;
    if (column_split_ == 0) write_number(x(), x().info, first_ + m, info);
    if constexpr (factoring == Factoring::cholesky || is_eigen) {
      if (!x().is_marked(info)) return;
      CLIFFLESS_ROLLED
      for (int j = 0; j < n; ++j) fill(a.from(0, j), n, not_a_number<T>());
      if (is_eigen) fill(staged.reals(m), n, not_a_number<Real>());
    }
  }

  /// The load has left zeros above a Cholesky factor.
  CLIFFLESS_DEVICE void store_factors() const {
    const Part part = factoring == Factoring::cholesky ? x().written() : Part::whole;
    mover_.template store<T>(args_.result, {0, args_.side, part}, x().result.conjugated);
    if (is_eigen) mover_.template store<Real>(args_.reals, {0, 1}, false);
    if (factoring == Factoring::lu)
      mover_.template store<std::int32_t>(args_.pivots, {0, 1}, false);
  }

  /// It has no columns, or fewer, past the end.
  [[nodiscard]] CLIFFLESS_DEVICE Window window_from(std::int64_t column) const {
    return {column,
            static_cast<int>(std::min<std::int64_t>(x().right_hand_sides - column, args_.columns))};
  }

  [[nodiscard]] CLIFFLESS_DEVICE Window first_window() const {
    return window_from(std::int64_t{column_split_} * args_.columns);
  }

  CLIFFLESS_DEVICE void solve() const {
    CLIFFLESS_ROLLED
    for (Window window = first_window(); window.columns > 0;) {
      with_staged([&](const auto& staged) { substitute(staged, window); });
      Block::synchronize();
      mover_.template store<T>(args_.result, window, x().result.conjugated);
      window = window_from(window.first_column + args_.column_splits * args_.columns);
      if (window.columns <= 0) return;
      Block::synchronize();
      mover_.template load<T>(args_.b, window);
      Block::wait_for_loads();
    }
  }

  template <class Staged>
  CLIFFLESS_DEVICE void substitute(const Staged& staged, Window window) const {
    const auto prepare = [&](int m, int j) {
      prepare_column<T>(x(), staged.side(), staged.info(m), staged.pivots(m),
                        staged.b(m).from(0, j), window.first_column + j);
    };
    const auto finish = [&](int m, int j) {
      finish_column<T>(x(), staged.side(), staged.info(m), staged.pivots(m),
                       staged.b(m).from(0, j));
    };
    Team::substitute(staged, window.columns, prepare, finish);
  }

  const Arguments& args_;
  int column_split_;
  std::int64_t first_;
  int count_;
  Mover<Block> mover_;
};

}  // namespace cliffless::linalg
