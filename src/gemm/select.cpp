#include "gemm/select.hpp"

#include <algorithm>
#include <optional>

#include "gemm/cache.hpp"
#include "gemm/cublas/algorithm.hpp"
#include "gemm/staged/algorithm.hpp"

namespace cliffless::plan {
namespace {

/// If the shortest side is longer, the general kernel can win only with misaligned halves.
constexpr std::int64_t longest_side_to_compare = 1024;

/// A smaller product with a short side is not worth loading cuBLAS, or its time on the host.
constexpr double least_bytes_for_cublas = 1e6;

/// Estimates err by about a tenth. So that a choice seldom loses, the general kernel's is raised by
/// this much where it competes with a special one.
constexpr double doubt_of_general = 1.05;

/// Its plans of a few steps are the ones most often slower than their estimates.
constexpr double doubt_of_general_with_short_side = 1.1;

/// With an f32 or f64 vector, other kernels' estimates are too low more often than the GEMV's.
constexpr double doubt_of_gemvs_rivals = 1.1;

/// The direct kernel seldom reaches the card's limit, so a long run must promise a clear gain.
double with_doubt(const DirectPlan& plan) {
  constexpr double short_run = 4;  // µs
  return plan.microseconds + 0.1 * std::max(plan.microseconds - short_run, 0.0);
}

GemmPlan quicker(const std::optional<GemmPlan>& best, const GemmPlan& rival, double doubt = 1) {
  return best && best->microseconds <= doubt * rival.microseconds ? *best : rival;
}

class Chooser {
 public:
  Chooser(const GemmProblem& problem, const Card& card, const Resources& resources)
      : problem_(problem),
        card_(card),
        resources_(resources),
        shortest_(std::min({problem.m, problem.n, problem.k})),
        longest_(std::max({problem.m, problem.n, problem.k})),
        scratch_bytes_(longest_ <= small_side ? 0 : resources.scratch_bytes),
        has_vector_(std::min(problem.m, problem.n) == 1 && problem.k > 0),
        // Its estimates hold on Hopper's tensor cores, and for lines that move in vectors.
        general_competes_(card.architecture == 90 && shortest_ > 1 && has_blas_layouts(problem)) {}

  GemmPlan choose() const {
    std::optional<GemmPlan> best = staged();
    const bool is_small = best && longest_ <= small_side;
    if (const auto direct = cached_plan_direct(problem_, card_)) {
      best = quicker(best, {.kernel = Kernel::direct,
                            .reason = "staging would cost more than it saves",
                            .microseconds = with_doubt(*direct),
                            .direct = *direct});
    }
    if (is_small) {
      if (longest_ > tiny_side && general_competes_)
        return quicker(best, general("the batch is short"), doubt_of_general);
      return *best;
    }
    if (has_vector_) return for_vector(best);
    if (shortest_ <= skinny_side) return for_short_side(best);
    if (longest_ <= small_side) return general("this card's shared memory cannot hold a product");

    const SplitPlan split = problem_.may_split
                                ? plan_split(problem_, card_, resources_.large_scratch_bytes)
                                : SplitPlan{};
    GemmPlan plan = problem_.may_split && split.obstacle == nullptr
                        ? GemmPlan{.kernel = Kernel::split, .reason = "the products are large"}
                        : for_long_sides(best);
    plan.split = split;
    return plan;
  }

 private:
  [[nodiscard]] std::optional<GemmPlan> staged() const {
    const bool fills_card = problem_.batch.total >= card_.multiprocessors;
    // Only Hopper's estimates can tell when a few blocks will do for larger products.
    const bool few_may_do = card_.architecture == 90;
    const bool may_stage = fills_card || (!has_vector_ && (longest_ <= small_side || few_may_do));
    const auto plan = may_stage ? cached_plan_staged(problem_, card_) : nullptr;
    if (plan == nullptr) return std::nullopt;
    return GemmPlan{.kernel = Kernel::staged,
                    .reason = "each product fits in shared memory",
                    .microseconds = estimate(problem_, *plan, card_).microseconds(),
                    .staged = plan};
  }

  [[nodiscard]] GemmPlan skinny() const {
    const auto plan = cached_plan_skinny(problem_, card_, scratch_bytes_);
    return {.kernel = Kernel::skinny,
            .reason = "a side is short",
            .microseconds = plan->microseconds,
            .skinny = plan};
  }

  [[nodiscard]] GemmPlan general(const char* reason) const {
    const auto plan = cached_plan_general(problem_, card_, scratch_bytes_);
    return {.kernel = Kernel::general,
            .reason = reason,
            .microseconds = plan->microseconds,
            .general = plan};
  }

  /// With a short side. An alpha on the device would cost cuBLAS two more kernels.
  [[nodiscard]] bool yields_to_cublas(const GemmPlan& ours) const {
    if (card_.architecture != 90 || longest_ <= small_side ||
        Sizes(problem_).moved_bytes < least_bytes_for_cublas || problem_.alpha.pointer != nullptr)
      return false;
    const double theirs = estimate_for_cublas(problem_, card_).microseconds();
    return ours.microseconds > microseconds_to_beat_cublas(problem_, theirs);
  }

  [[nodiscard]] GemmPlan for_vector(std::optional<GemmPlan> best) const {
    const bool is_wide = !is_16_bit(problem_.type);
    // Shorter rows seldom gain by passing through shared memory, even where the estimate says so.
    constexpr int least_k_for_skinny = 16;
    if (!is_wide || problem_.k >= least_k_for_skinny) best = quicker(best, skinny());
    const GemvPlan gemv = *cached_plan_gemv(problem_, card_, scratch_bytes_);
    return quicker(best,
                   {.kernel = Kernel::gemv,
                    .reason = "a matrix times a vector",
                    .microseconds = gemv.microseconds,
                    .gemv = gemv},
                   is_wide ? 1 / doubt_of_gemvs_rivals : 1);
  }

  [[nodiscard]] GemmPlan for_short_side(const std::optional<GemmPlan>& so_far) const {
    GemmPlan best = quicker(so_far, skinny());
    if (general_competes_) {
      best =
          quicker(best, general("it is expected to be quickest"), doubt_of_general_with_short_side);
    }
    if (yields_to_cublas(best)) {
      const CublasCalls calls = plan_cublas_calls(problem_, scratch_bytes_);
      if (calls.obstacle == nullptr && resources_.has_cublas())
        return {
            .kernel = Kernel::cublas, .reason = "it is expected to be quickest", .cublas = calls};
    }
    return best;
  }

  /// With or without copies. Its reason is the obstacle, if there is no way.
  [[nodiscard]] GemmPlan through_cublas() const {
    if (const auto packing = plan_packing(problem_, card_, resources_.large_scratch_bytes)) {
      return {.kernel = Kernel::packed,
              .reason = "the products are large, and cuBLAS gets aligned copies",
              .microseconds = packing->microseconds,
              .packing = *packing};
    }
    const CublasCalls calls = plan_cublas_calls(problem_, scratch_bytes_);
    if (calls.obstacle != nullptr) return {.reason = calls.obstacle};
    return {.kernel = Kernel::cublas,
            .reason = "the products are large",
            .microseconds = estimate_for_cublas(problem_, card_).microseconds(),
            .cublas = calls};
  }

  [[nodiscard]] GemmPlan for_long_sides(std::optional<GemmPlan> best) const {
    const GemmPlan theirs = through_cublas();
    const bool has_way = theirs.kernel != Kernel::general;
    const bool suits_cublas =
        !is_16_bit(problem_.type) || alignment_for_cublas(with_aligned_pointers(problem_)) == 16;
    const bool is_theirs = has_way && suits_cublas && shortest_ > longest_side_to_compare;
    if (general_competes_ && !is_theirs) {
      const char* reason = has_way ? "it is expected to be quickest" : theirs.reason;
      best = quicker(best, general(reason), doubt_of_general);
    }
    const double to_beat = theirs.kernel == Kernel::cublas
                               ? microseconds_to_beat_cublas(problem_, theirs.microseconds)
                               : theirs.microseconds;
    if (best && (!has_way || best->microseconds < to_beat)) return *best;
    if (has_way && resources_.has_cublas()) return theirs;
    if (best && best->kernel != Kernel::general) return *best;
    return general(has_way ? "the products are large, and cuBLAS is not at hand" : theirs.reason);
  }

  const GemmProblem& problem_;
  const Card& card_;
  const Resources& resources_;
  std::int64_t shortest_, longest_;
  std::size_t scratch_bytes_;  ///< small products are promised to need none
  bool has_vector_, general_competes_;
};

}  // namespace

GemmPlan plan_gemm(const GemmProblem& problem, const Card& card, const Resources& resources) {
  return Chooser(problem, card, resources).choose();
}

Plan describe(const GemmPlan& plan) {
  std::string reason = plan.reason;
  if (plan.split.obstacle != nullptr) reason += std::string("; ") + plan.split.obstacle;
  const auto with_details = [&](const char* kernel, const auto& details) {
    return Plan{kernel, reason + "; " + describe(details), false, details.scratch_bytes};
  };
  switch (plan.kernel) {
    case Kernel::staged: return {"staged", reason + "; " + describe(*plan.staged)};
    case Kernel::direct: return {"direct", reason + "; " + describe(plan.direct)};
    case Kernel::gemv: return with_details("gemv", plan.gemv);
    case Kernel::skinny: return with_details("skinny", *plan.skinny);
    case Kernel::split: return with_details("split", plan.split);
    case Kernel::packed: return with_details("packed", plan.packing);
    case Kernel::general: return with_details("general", *plan.general);
    case Kernel::cublas: break;
  }
  return {"cublas", reason};
}

}  // namespace cliffless::plan
