#include <algorithm>
#include <array>
#include <numeric>

#include "gemm/algorithm_of.hpp"
#include "gemm/cublas/calls.hpp"
#include "gemm/direct/plan.hpp"
#include "gemm/low_rank/launch.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// Long walks gather a seldom, and short ones end evenly.
constexpr std::array wave_choices = {1.0, 2.0, 4.0, 16.0};

constexpr int resident_warps = low_rank_warps * low_rank_resident_blocks;

class LowRank {
 public:
  static constexpr const char* name = "low_rank";
  static constexpr int configurations = wave_choices.size();
  static constexpr int families = 3;

  static bool takes(const Request& request) {
    const GemmProblem& x = request.problem;
    return x.k > 0 && x.k <= low_rank_longest_k && x.m * size_of(x.type) >= low_rank_column_bytes &&
           x.n > 1 && x.c.row_stride == 1 && !is_complex(x.type) && !x.has_wide_c &&
           !x.has_bias_or_activation() && request.card.has_mma_for(x.type) &&
           has_simple_addresses(x);
  }

  explicit LowRank(const Request& request) : problem_(request.problem), card_(request.card) {}

  [[nodiscard]] std::optional<LowRankPlan> plan(int configuration) const {
    const Operand& c = problem_.c;
    const int bytes = size_of(problem_.type);
    const auto period =
        static_cast<int>(sector_bytes / std::gcd(c.col_stride * bytes, sector_bytes));
    const bool is_aligned = period == 1 && alignment_of_lines(c, bytes) == vector_bytes;
    const std::int64_t row_tiles = ceil_div(
        problem_.m * bytes + (is_aligned ? 0 : sector_bytes - bytes), low_rank_column_bytes);
    const std::int64_t tiles_of_class = ceil_div(problem_.n, period * low_rank_columns);
    const double stacks = 1.0 * row_tiles * period * problem_.batch.total;
    const double wanted = wave_choices.at(configuration) * resident_warps * card_.multiprocessors;
    const std::int64_t steps = ceil_div(
        tiles_of_class, std::max<std::int64_t>(static_cast<std::int64_t>(wanted / stacks), 1));
    const std::int64_t walks = ceil_div(tiles_of_class, steps);
    if (stacks * walks > max_steps || std::max(problem_.m, problem_.n) > max_steps)
      return std::nullopt;
    return LowRankPlan{.alignment = is_aligned ? vector_bytes : sector_bytes,
                       .period = period,
                       .row_tiles = static_cast<int>(row_tiles),
                       .walks = static_cast<int>(walks),
                       .steps = static_cast<int>(steps),
                       .warps = static_cast<int>(stacks * walks)};
  }

  void count(const LowRankPlan& plan, Features& features) const {
    const auto [m, n, k, batch, moved_bytes] = Sizes(problem_);
    const int bytes = size_of(problem_.type);
    const int rows = low_rank_column_bytes / bytes;
    const auto [blocks, waves] =
        Load(ceil_div(plan.warps, low_rank_warps), 0, low_rank_resident_blocks, card_);
    const double warps = blocks * low_rank_warps;
    const double tiles = warps * plan.steps;
    const double depth = round_up(problem_.k, 8);
    const bool is_ragged = plan.alignment == sector_bytes || problem_.m % rows != 0;
    const double ragged_share = is_ragged ? std::min(2.0 / plan.row_tiles, 1.0) : 0;
    const double beta = once_if(!problem_.beta.is(0));

    features.family = bytes / 4;
    features.least_microseconds = arithmetic_microseconds(
        1.0 * plan.warps * plan.steps * rows * low_rank_columns * k, problem_.type, true, card_);
    features.add({{all, "launch", 1},
                  {all, "pointers", once_if(problem_.c.indirect)},
                  {all, "k of the last warp", depth},
                  {memory, "bytes", moved_bytes},
                  {memory, "bytes of old c", beta * batch * m * n * bytes},
                  {memory, "ends of columns", plan.period > 1 ? batch * n : 0},
                  {memory, "bytes of padding", padding_bytes(problem_)},
                  {cache, "gathers of a", warps * depth},
                  {cache, "gathers of a by rows", lies_by_rows(problem_.a) ? warps * depth : 0},
                  {cache, "gathers of b", tiles * depth},
                  {cache, "gathers of b by rows",
                   lies_by_rows(problem_.b) ? tiles * depth * plan.period : 0},
                  {issue, "warps", warps},
                  {issue, "tiles", tiles},
                  {issue, "ragged tiles", tiles * ragged_share},
                  {issue, "products", tiles * depth},
                  {waiting, "blocks", waves},
                  {waiting, "steps", waves * plan.steps},
                  {waiting, "ragged steps", is_ragged ? waves * plan.steps : 0},
                  {waiting, "k of the steps", waves * plan.steps * depth},
                  {waiting, "loads of c", beta * waves * plan.steps}});
  }

  static void launch(const GemmProblem& problem, const LowRankPlan& plan, char* /*scratch*/,
                     const cuda::Queue& queue) {
    cuda::launch_low_rank(problem, plan, queue.device, queue.stream);
  }

  static std::vector<const void*> kernels() { return cuda::all_low_rank_kernels(); }

 private:
  const GemmProblem& problem_;
  const Card& card_;
};

}  // namespace

extern constinit const Algorithm low_rank_algorithm = algorithm_of<LowRank>();

}  // namespace cliffless::plan
