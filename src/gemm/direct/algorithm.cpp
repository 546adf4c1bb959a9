#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "gemm/algorithm_of.hpp"
#include "gemm/direct/launch.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

// Past these another kernel is always quicker.
constexpr double most_tiles = 1 << 17;
constexpr double most_depth = 1 << 23;  ///< of all tiles together
constexpr int longest_k = 4096;         ///< of a block
constexpr int most_sliced_warps = 1 << 15;

/// Who shares the k of a tile, beyond the warps of one block. Splits fill the card once or twice.
enum class Sharing { none, cluster, splits, twice_the_splits };
constexpr int sharings = 4;

/// As the compiled kernels' registers allow.
int resident_warps(Tile tile, int bytes) {
  if (tile.cols == 8) return bytes >= 8 ? 16 : 32;
  return bytes == 2 ? 20 : 16;
}

/// What a warp's load of 8 rows or columns by 4 of k touches.
struct Footprint {
  Footprint(std::int64_t side_stride, std::int64_t k_stride, double side, int bytes) {
    const bool follows_k = std::abs(k_stride) < std::abs(side_stride);
    const double segments = follows_k ? std::min(side, 8.0) : 4;
    const double run_bytes = (follows_k ? 4 : std::min(side, 8.0)) * bytes;
    const double apart = 1.0 * std::abs(follows_k ? side_stride : k_stride) * bytes;
    const bool is_aligned = std::fmod(apart, run_bytes) == 0;
    const auto pieces_of = [&](double piece) {
      const double of_run =
          is_aligned ? std::ceil(run_bytes / piece) : 1 + (run_bytes - bytes) / piece;
      return std::min(segments * of_run, 1 + segments * apart / piece);
    };
    lines = pieces_of(128);
    sectors = follows_k ? segments * run_bytes / 32 : pieces_of(32);  // later loads take the rest
  }

  double lines, sectors;
};

class Direct {
 public:
  static constexpr const char* name = "direct";
  static constexpr int slice_choices = std::bit_width(unsigned{direct_max_warps});
  static constexpr int configurations = direct_tiles.size() * slice_choices * sharings;
  static constexpr int families = type_groups;

  static bool takes(const Request& request) {
    const GemmProblem& x = request.problem;
    return request.card.has_bulk_copies() && request.card.has_mma_for(x.type) && x.k > 0 &&
           x.k <= most_depth && has_simple_addresses(x);
  }

  explicit Direct(const Request& request)
      : problem_(request.problem), card_(request.card), scratch_bytes_(request.scratch_bytes) {}

  [[nodiscard]] std::optional<DirectPlan> plan(int configuration) const {
    Digits digits(configuration);
    const int index = digits.next(direct_tiles.size());
    const int wanted_slices = 1 << digits.next(slice_choices);
    const Sharing sharing{digits.next(sharings)};
    const double down = ceil_div(problem_.m, direct_tiles[index].rows);
    const double across = ceil_div(problem_.n, direct_tiles[index].cols);
    const double count = down * across * problem_.batch.total;
    const bool divides_exactly = count * std::max(down, across) <= std::numeric_limits<int>::max();
    if (index >= direct_tile_count(problem_.type) || count > most_tiles ||
        count * problem_.k > most_depth || !divides_exactly ||
        (wanted_slices > 1 && wanted_slices * count > most_sliced_warps))
      return std::nullopt;
    DirectPlan plan{.tile = index,
                    .row_tiles = static_cast<int>(down),
                    .col_tiles = static_cast<int>(across),
                    .tiles = static_cast<int>(count)};
    if (sharing == Sharing::cluster) plan.cluster_blocks = cluster_for(plan.tiles);
    const int wanted_blocks = plan.cluster_blocks * splits_for(sharing, plan.tiles, wanted_slices);
    plan.slice_depth =
        static_cast<int>(round_up(ceil_div(problem_.k, wanted_slices * wanted_blocks), 8));
    const auto slices = static_cast<int>(ceil_div(problem_.k, plan.slice_depth));
    plan.k_slices = std::min(slices, wanted_slices);
    plan.k_splits = ceil_div(slices, plan.k_slices * plan.cluster_blocks);
    const int blocks_with_work = ceil_div(slices, plan.k_slices);
    if (ceil_div(problem_.k, blocks_with_work) > longest_k ||
        (sharing != Sharing::none && blocks_with_work == 1))
      return std::nullopt;
    if (plan.k_splits > 1) plan.scratch_bytes = plan.k_splits * partial_sum_bytes(problem_);
    plan.tiles *= plan.k_splits;
    if (plan.cluster_blocks == 1)
      plan.tiles_per_block = std::clamp(ceil_div(plan.tiles, card_.multiprocessors), 1,
                                        std::max(4 / plan.k_slices, 1));
    return plan;
  }

  void count(const DirectPlan& plan, Features& features) const {
    const auto [m, n, k, batch, moved_bytes] = Sizes(problem_);
    const int bytes = size_of(problem_.type);
    const Tile tile = direct_tiles[plan.tile];
    const int warps = plan.tiles_per_block * plan.k_slices;
    const auto [blocks, waves] = Load(plan.blocks(), 0, resident_warps(tile, bytes) / warps, card_);
    const double own_tiles = blocks * plan.tiles_per_block;

    // Of one tile.
    const Footprint a(problem_.a.row_stride, problem_.a.col_stride, m, bytes);
    const Footprint b(problem_.b.col_stride, problem_.b.row_stride, n, bytes);
    const double steps = std::ceil(k / plan.k_splits / plan.cluster_blocks / 4);
    const double loads = steps * (tile.rows + tile.cols) / 8;
    const double lines = steps * (tile.rows * a.lines + tile.cols * b.lines) / 8;
    const double rows = m / plan.row_tiles, cols = n / plan.col_tiles;
    const double sectors =
        steps * (std::ceil(rows / 8) * a.sectors + std::ceil(cols / 8) * b.sectors);
    const int c_bytes = size_of(problem_.c_type());
    const double c_sectors = cols * std::ceil(rows / 8) * std::ceil(c_bytes / 4.0);
    const bool is_ragged = problem_.c.col_stride * c_bytes % 32 != 0;
    const double rounds = ceil_div(plan.slice_depth, direct_depth_in_flight(bytes));
    const double sums = 1.0 * tile.rows * tile.cols / warp_size;

    features.family = group_of(problem_.type);
    features.least_microseconds = arithmetic_microseconds(
        plan.tiles * sums * warp_size * k / plan.k_splits, problem_.type, true, card_);
    features.add(
        {{all, "launch", 1},
         {all, "launch with a beta", once_if(!problem_.beta.is(0))},
         {all, "pointers", once_if(problem_.c.indirect)},
         {all, "slices", (plan.k_slices - 1) * sums},
         {all, "rounds of the last block", rounds},
         {all, "lines of the last wave", own_tiles * lines / waves},
         {memory, "bytes", moved_bytes},
         {memory, "bytes of c", batch * m * n * c_bytes},
         {memory, "bytes of padding", padding_bytes(problem_)},
         {cache, "sectors", own_tiles * sectors},
         {cache, "sectors of c", own_tiles * c_sectors},
         {cache, "ragged sectors of c", is_ragged ? own_tiles * c_sectors : 0},
         {cache, "tiles that share a line", 1.0 * std::max(plan.row_tiles, plan.col_tiles)},
         {issue, "blocks", blocks},
         {issue, "warps", blocks * warps},
         {issue, "loads", own_tiles * loads},
         {issue, "lines", own_tiles * lines},
         {issue, "sums", blocks * warps * sums},
         {waiting, "blocks", waves},
         {waiting, "rounds", waves * rounds},
         {waiting, "loads", waves * loads / plan.k_slices},
         {waiting, "loads of pointers", problem_.c.indirect ? waves : 0},
         {all, "cluster", once_if(plan.cluster_blocks > 1)},
         {all, "blocks of a cluster", (plan.cluster_blocks - 1) * sums},
         {all, "second kernel", once_if(plan.k_splits > 1)},
         {all, "bytes of partial sums", static_cast<double>(plan.scratch_bytes)}});
  }

  static void launch(const GemmProblem& problem, const DirectPlan& plan, char* scratch,
                     const cuda::Queue& queue) {
    cuda::launch_direct(problem, plan, scratch, queue.device, queue.stream);
  }

  static std::vector<const void*> kernels() { return cuda::all_direct_kernels(); }

 private:
  [[nodiscard]] int cluster_for(int tiles) const {
    const int most = std::clamp(card_.multiprocessors / tiles, 1, direct_max_cluster_blocks);
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(most)));
  }

  /// Blocks with few slices take several tiles, to have four warps.
  [[nodiscard]] int splits_for(Sharing sharing, int tiles, int slices) const {
    if (sharing < Sharing::splits || problem_.batch.total > 1 || problem_.a.indirect ||
        problem_.b.indirect)
      return 1;
    const int blocks = (sharing == Sharing::splits ? 1 : 2) * card_.multiprocessors;
    const std::size_t wanted = blocks * std::max(4 / slices, 1) / tiles;
    return std::max(
        static_cast<int>(std::min(wanted, scratch_bytes_ / partial_sum_bytes(problem_))), 1);
  }

  const GemmProblem& problem_;
  const Card& card_;
  std::size_t scratch_bytes_;
};

}  // namespace

extern constinit const Algorithm direct_algorithm = algorithm_of<Direct>();

}  // namespace cliffless::plan
