#include "gemm/algorithm_of.hpp"
#include "gemm/split/launch.hpp"

namespace cliffless::plan {
namespace {

class Split {
 public:
  static constexpr const char* name = "split";
  static constexpr int configurations = 1;
  static constexpr int families = 1;

  static bool takes(const Request& request) { return request.problem.may_split; }

  explicit Split(const Request& request) : request_(request) {}

  [[nodiscard]] std::optional<SplitPlan> plan(int /*configuration*/) const {
    const SplitPlan plan =
        plan_split(request_.problem, request_.card, request_.large_scratch_bytes);
    return plan.obstacle == nullptr ? std::optional(plan) : std::nullopt;
  }

  void count(const SplitPlan& plan, Features& features) const {
    const auto lines = [&](const SplitOperand& operand) {
      return 1.0 * operand.lines * (operand.is_shared ? 1 : plan.matrices_at_once);
    };
    const double turns = ceil_div(request_.problem.batch.total, plan.matrices_at_once);
    const std::int64_t pairs = std::int64_t{plan.a.strips} * plan.b.strips * plan.matrices_at_once;
    const double waves = turns * ceil_div(pairs, std::max(request_.card.multiprocessors / 2, 1));
    using enum Resource;
    features.family = 0;
    features.least_microseconds = 0;
    features.add(
        {{all, "launches", turns},
         {all, "tiles", waves},
         {all, "steps", waves * plan.steps},
         {memory, "elements", turns * (lines(plan.a) + lines(plan.b)) * request_.problem.k}});
  }

  static void launch(const GemmProblem& problem, const SplitPlan& plan, char* scratch,
                     const cuda::Queue& queue) {
    cuda::launch_split(problem, plan, scratch, queue.device, queue.stream);
  }

  static std::vector<const void*> kernels() { return cuda::all_split_kernels(); }

 private:
  const Request& request_;
};

}  // namespace

constinit const Algorithm split_algorithm = algorithm_of<Split>();

}  // namespace cliffless::plan
