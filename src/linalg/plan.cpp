#include "linalg/plan.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "linalg/eigensolver.hpp"

namespace cliffless::linalg {
namespace {

/// Hands out a block's shared memory.
class Layout {
 public:
  Layout(const Problem& problem, const Shape& shape)
      : side_(static_cast<int>(problem.side)), batch_dims_(problem.batch.dims), shape_(shape) {}

  [[nodiscard]] int bytes() const { return bytes_; }
  [[nodiscard]] bool lists_addresses() const { return lists_addresses_; }

  /// So many bytes for each matrix.
  int take(int each) {
    return std::exchange(bytes_, round_up(bytes_ + shape_.matrices * each, 16));
  }

  /// Each group of a warp starts in the bank after those of the group before it.
  Transfer place(int columns, int element_bytes) {
    const int banks = shape_.lanes == 1 ? 2 : 128 / element_bytes;
    const int least = pitch_of(side_) * (columns - 1) + std::max(side_, 1);
    const int padding = shape_.matrices > 1 ? ((shape_.lanes - least) % banks + banks) % banks : 0;
    Transfer transfer;
    transfer.matrix_bytes = columns > 0 ? (least + padding) * element_bytes : 0;
    transfer.start = take(transfer.matrix_bytes);
    return transfer;
  }

  /// Has an operand move to or from that place.
  Transfer route(Transfer x, const Operand& operand, int columns, int element_bytes) {
    x.most_places = 0;
    x.is_listed = false;
    if (operand.data == nullptr) return x;
    x.is_listed = operand.indirect || batch_dims_ > 1;
    lists_addresses_ |= x.is_listed;
    x.table = take(x.is_listed ? sizeof(void*) : 0);
    x.address = reinterpret_cast<std::uint64_t>(operand.data);
    x.matrix_stride = operand.batch_stride[0] * element_bytes;
    x.by_rows = columns > 1 && (side_ == 1 || lies_by_rows(operand));
    const auto oriented = [&](auto along_column, auto along_row) {
      return x.by_rows ? std::pair(along_row, along_column) : std::pair(along_column, along_row);
    };
    std::tie(x.element_step, x.segment_step) =
        oriented(element_bytes, pitch_of(side_) * element_bytes);
    std::tie(x.element_stride, x.segment_stride) =
        oriented(operand.row_stride * element_bytes, operand.col_stride * element_bytes);
    const auto [length, segments] = oriented(side_, columns);
    x.length = Divisor(length);
    x.segments = segments;
    choose_walk(x);
    x.first_thread = warp_lanes * routes_++;
    return x;
  }

 private:
  /// By a thread's instructions: those that find a place, and those of each step from there.
  void choose_walk(Transfer& x) const {
    constexpr int of_place = 45, of_step = 5;
    const int length = x.length.value();
    const auto cost = [&](int places, int steps) {
      return ceil_div(places, shape_.threads) * (of_place + steps * of_step);
    };
    const int matrices = std::clamp(shape_.threads / (length * x.segments), 1, shape_.matrices);
    // A short segment alone would leave most of its sectors to a later request.
    const auto to_fill_sectors = static_cast<int>(
        ceil_div(64, std::clamp<std::int64_t>(length * std::abs(x.element_stride), 1, 64)));
    const int segments = std::min(
        std::max(shape_.threads / (length * shape_.matrices), to_fill_sectors), x.segments);
    x.walks_matrices = cost(length * x.segments * matrices, ceil_div(shape_.matrices, matrices)) <=
                       cost(length * segments * shape_.matrices, ceil_div(x.segments, segments));
    const int by_matrices = length * x.segments * matrices,
              by_segments = length * segments * shape_.matrices;
    x.most_places =
        x.walks_matrices ? std::max(by_matrices, x.is_listed ? by_segments : 0) : by_segments;
    x.all_segments = Divisor(x.segments);
    x.segments_at_once = Divisor(segments);
    x.matrices_at_once = Divisor(matrices);
  }

  int side_, batch_dims_;
  Shape shape_;
  int bytes_ = 0, routes_ = 0;
  bool lists_addresses_ = false;
};

Arguments lay_out(const Problem& x, const Shape& shape, Layout& layout) {
  const auto side = static_cast<int>(x.side);
  const int bytes = size_of(x.type);
  const int real_bytes = size_of(real_of(x.type));
  const bool is_eigen = x.steps.factoring == Factoring::eigen;
  const bool has_pivots =
      is_eigen || x.steps.factoring == Factoring::lu || side == 0 || x.pivots.data != nullptr;
  const int columns = is_eigen ? eigensolver_work_columns : shape.columns;
  Arguments args{.problem = x,
                 .side = side,
                 .matrices = Divisor(shape.matrices),
                 .threads_of_matrix = std::max(shape.threads / shape.matrices, 1),
                 .columns = shape.columns,
                 .columns_of_group = Divisor(shape.columns_of_group),
                 .lanes = Divisor(shape.lanes),
                 .groups_of_warp = warp_lanes / shape.lanes,
                 .statuses = layout.take(sizeof(std::int32_t)),
                 .a = layout.route(layout.place(std::max(side, 1), bytes), x.a, side, bytes),
                 .b = layout.route(layout.place(columns, bytes), x.b, columns, bytes),
                 .pivots = layout.route(layout.place(has_pivots ? 1 : 0, 4), x.pivots, 1, 4),
                 .result = {},
                 .reals = {}};
  if (x.steps.solves()) {
    args.result = layout.route(args.b, x.result, columns, bytes);
  } else if (!x.is_determinant()) {
    args.result = layout.route(args.a, x.result, side, bytes);
  }
  if (is_eigen)
    args.reals = layout.route(layout.place(columns, real_bytes), x.reals, 1, real_bytes);
  args.lists_addresses = layout.lists_addresses();
  return args;
}

}  // namespace

Launch launch_of(const Problem& problem, const Shape& shape, const plan::Card& card) {
  // Of a side of 0 there is only a status or a determinant to write.
  const Kernel kernel{shape.workers, problem.side > 0 ? problem.steps.factoring : Factoring::lu,
                      problem.steps.solves()};
  Layout layout(problem, shape);
  Arguments arguments = lay_out(problem, shape, layout);
  constexpr int most_blocks = 32;
  arguments.resident_matrices = card.multiprocessors * shape.matrices *
                                plan::blocks_that_fit(layout.bytes(), most_blocks, card);
  const std::int64_t blocks = ceil_div(problem.batch.total, shape.matrices);
  // An inverse may replace its matrix, which another block must then have read.
  if (problem.right_hand_sides > shape.columns && !problem.steps.inverts) {
    const std::int64_t to_fill_card = ceil_div(std::int64_t{16} * card.multiprocessors, blocks);
    arguments.column_splits =
        static_cast<int>(std::min(ceil_div(problem.right_hand_sides, shape.columns), to_fill_card));
  }
  return Launch{static_cast<int>(std::ranges::find(kernels, kernel) - kernels.begin()),
                blocks * arguments.column_splits, shape.threads, layout.bytes(), arguments};
}

}  // namespace cliffless::linalg
