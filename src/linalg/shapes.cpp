#include "linalg/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "linalg/group.hpp"

namespace cliffless::linalg {
namespace {

using enum Configuration::Digit;

constexpr int most_side = most_rows_of_lane * warp_lanes;
constexpr int most_columns = 64;

/// Up to so many right-hand sides are each shared out by rows.
constexpr int few_columns = 3;

bool has_many_columns(const Problem& x) {
  return x.right_hand_sides > std::min<std::int64_t>(few_columns, x.side - 1);
}

bool takes_threads(const Problem& x) {
  return x.steps.factoring != Factoring::eigen && x.side <= most_side_of_thread(size_of(x.type));
}

std::optional<Workers> workers_of(const Problem& x, int tile_digit) {
  if (takes_threads(x)) return x.side <= most_tiny_side ? Workers::tiny : Workers::threads;
  if (x.steps.factoring == Factoring::eigen) return Workers::untiled_groups;
  const Workers workers =
      std::array{Workers::untiled_groups, Workers::narrow_groups, Workers::wide_groups}[tile_digit];
  const bool can_factor =
      workers != Workers::untiled_groups || x.steps.factoring == Factoring::none;
  if (!can_factor || !is_built(workers, x.type) || x.side <= tile_width(workers))
    return std::nullopt;
  return workers;
}

/// Sets the group's size, and the right-hand sides that it takes at once.
void form_groups(const Problem& x, int share_of_lane, Shape& shape) {
  if (are_threads(shape.workers)) return;
  const bool is_given = x.steps.factoring == Factoring::none;
  const bool by_columns =
      shape.workers != Workers::untiled_groups && (is_given || has_many_columns(x));
  if (x.steps.factoring != Factoring::eigen)
    share_of_lane = std::min(share_of_lane, most_rows_of_lane);
  const int shared_out = is_given && by_columns ? shape.columns : static_cast<int>(x.side);
  // The lanes that a warp would have left over join in.
  shape.lanes =
      warp_lanes / (warp_lanes / std::min(ceil_div(shared_out, share_of_lane), warp_lanes));
  if (by_columns && shape.columns > 0)
    shape.columns_of_group =
        ceil_div(shape.columns, ceil_div(shape.columns, share_of_lane * shape.lanes));
}

int threads_of_matrix(const Shape& shape) {
  return shape.lanes * std::max(ceil_div(shape.columns, shape.columns_of_group), 1);
}

/// With one block alone on a multiprocessor, nothing would load while it computes. That is judged
/// at the class's longest side, so that a configuration means what it did when it was measured.
bool fits(const Problem& x, const Shape& shape, const plan::Card& card) {
  const int half = card.shared_bytes_per_multiprocessor / 2 - plan::reserved_shared_bytes;
  const int bytes = launch_of(x, shape, card).shared_bytes;
  if (shape.matrices == 1) return bytes <= card.shared_bytes_per_block;
  const auto* longest = std::ranges::lower_bound(class_sides, x.side);
  const double growth = longest != class_sides.end() && x.side > 0 ? 1.0 * *longest / x.side : 1;
  return bytes * growth * growth <= half;
}

/// A batch that the card holds all at once takes as long as one block does. So it is spread over
/// all multiprocessors, and each matrix gets more lanes while there are schedulers with little to
/// do.
void spread_out(const Problem& x, int share_of_lane, const plan::Card& card, Shape& shape) {
  constexpr int blocks = 2, threads = 128;  // on each multiprocessor, and of each block
  const std::int64_t of_block = ceil_div(x.batch.total, blocks * card.multiprocessors);
  const auto has_room = [&](const Shape& tried) {
    return of_block * threads_of_matrix(tried) <= threads;
  };
  shape.matrices = static_cast<int>(std::min<std::int64_t>(shape.matrices, of_block));
  if (!has_room(shape)) return;
  Shape wider = shape;
  wider.matrices = static_cast<int>(of_block);
  wider.threads = threads;
  if (!fits(x, wider, card)) return;
  shape = wider;
  if (!are_threads(shape.workers) && x.steps.factoring == Factoring::none && !has_many_columns(x)) {
    wider.workers = Workers::untiled_groups;
    wider.columns_of_group = 1;
    share_of_lane = most_rows_of_lane;
  }
  for (; share_of_lane > 0; share_of_lane /= 2) {
    form_groups(x, share_of_lane, wider);
    if (has_room(wider) && fits(x, wider, card)) shape = wider;
  }
}

/// Whether the vendor has one short kernel for it, as measured on an H100 with CUDA 13.0.
bool vendor_is_lean(const Problem& x, const plan::Card& card) {
  switch (x.operation) {
    case Operation::solve_triangular:
      return x.batch.total < (x.side <= 20 ? 100 : 4) * card.multiprocessors;
    case Operation::lu_factor:
    case Operation::lu_inv: return x.side <= 4;
    case Operation::inv: return x.side <= 2;
    default: return false;
  }
}

/// Whether the vendor's batched routine is expected to take longer. Ours reaches memory later than
/// the leanest of those do, which a call that moves little does not make up for.
bool beats_vendor(const Problem& x, const plan::Card& card) {
  if (x.side > class_sides.back()) return false;
  // With only two matrices on a multiprocessor, too few warps hide each other's latencies.
  const auto columns = x.side + std::min<std::int64_t>(x.right_hand_sides, most_columns);
  if (2.5 * x.side * columns * size_of(x.type) > card.shared_bytes_per_multiprocessor) return false;
  // One of our groups takes longer over a large matrix than one of cuSOLVER's blocks.
  if (x.steps.factoring == Factoring::eigen)
    return x.side <= 24 || x.batch.total >= x.side * card.multiprocessors / 8;
  constexpr double brief_microseconds = 4;
  const double bytes =
      1.0 * x.batch.total * x.side * (x.side + 2 * x.right_hand_sides) * size_of(x.type);
  return !vendor_is_lean(x, card) || bytes / card.rates.bytes_per_microsecond > brief_microseconds;
}

}  // namespace

bool Configuration::is_valid() const {
  return std::ranges::equal(digits, radices,
                            [](int digit, int radix) { return digit >= 0 && digit < radix; });
}

int class_of(const Problem& x) {
  // In decimal digits, so that it can be read. An inverse is a solve with many columns.
  const int kind = x.steps.factoring != Factoring::none
                       ? static_cast<int>(x.steps.factoring)
                       : 3 + x.steps.substitutions + int{x.steps.swaps != Swaps::none};
  const int columns = x.steps.solves() ? 1 + int{has_many_columns(x)} : 0;
  const auto* longest = std::ranges::lower_bound(class_sides, x.side);
  return 10000 * (size_of(real_of(x.type)) + int{is_complex(x.type)}) + 1000 * kind +
         100 * columns + (longest != class_sides.end() ? *longest : 99);
}

Configuration usual_configuration(const Problem& x) {
  Configuration usual{{1, 2, 1, 3, 0}};
  if (x.side > 24 && !is_complex(x.type)) usual.digits[tile] = 2;
  if (x.steps.factoring == Factoring::none && !has_many_columns(x)) usual.digits[tile] = 0;
  return usual;
}

std::optional<Launch> launch_of(const Problem& x, Configuration configuration,
                                const plan::Card& card) {
  const auto& digits = configuration.digits;
  const std::optional<Workers> workers = workers_of(x, digits[tile]);
  if (!workers || x.side > most_side) return std::nullopt;
  Shape shape{.workers = *workers, .threads = warp_lanes << digits[warps]};
  if (x.steps.solves()) {
    const std::int64_t most =
        std::min<std::int64_t>(std::max<std::int64_t>(4 * x.side, 16), most_columns);
    const std::int64_t turns = std::max<std::int64_t>(ceil_div(x.right_hand_sides, most), 1)
                               << digits[halves];
    shape.columns =
        static_cast<int>(std::max<std::int64_t>(ceil_div(x.right_hand_sides, turns), 1));
  }
  int share_of_lane = 1 << digits[share];
  form_groups(x, share_of_lane, shape);
  const int groups = (warp_lanes / shape.lanes) << digits[warps];
  shape.matrices = std::max((groups << digits[load]) / 8, 1);
  while (!fits(x, shape, card)) {
    if (shape.matrices > 1) {
      // The lanes of the matrices that go join those that stay.
      shape.matrices /= 2;
      if (2 * shape.matrices * threads_of_matrix(shape) > shape.threads) continue;
      share_of_lane = std::max(share_of_lane / 2, 1);
      form_groups(x, share_of_lane, shape);
    } else if (shape.columns > 1) {
      shape.columns = ceil_div(shape.columns, 2);
      shape.columns_of_group = std::min(shape.columns_of_group, shape.columns);
    } else {
      return std::nullopt;
    }
  }
  spread_out(x, share_of_lane, card, shape);
  return launch_of(x, shape, card);
}

std::optional<Launch> choose_launch(const Problem& x, const Configurations& measured,
                                    const plan::Card& card) {
  if (const auto found = measured.find(class_of(x)); found != measured.end()) {
    if (auto launch = launch_of(x, found->second, card)) return launch;
  }
  return launch_of(x, usual_configuration(x), card);
}

Plan describe(const std::optional<Launch>& launch, const plan::Card& card) {
  if (!launch)
    return {"cusolver", "a matrix is too large for a block, so cuBLAS and cuSOLVER serve a copy"};
  const Arguments& args = launch->arguments;
  const Workers workers = kernels.at(launch->kernel).workers;
  std::string reason = fmt::format("a block of {} threads takes {} matrices", launch->threads,
                                   args.matrices.value());
  if (args.columns > 0) reason += fmt::format(", and {} columns at a time", args.columns);
  if (!are_threads(workers))
    reason +=
        fmt::format("; groups of {} lanes, tiles of {}", args.lanes.value(), tile_width(workers));
  return {are_threads(workers) ? "thread" : "group", reason, beats_vendor(args.problem, card)};
}

}  // namespace cliffless::linalg
