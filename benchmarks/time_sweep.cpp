// Times a kernel on a hunt's random cases, beside the counts of its estimate (plan/time_model.hpp).
// Kernels that choose by that estimate run many plans for each case. fit_times.py reads the output.
//
//   time_sweep general|gemv|staged|skinny|cublas CASES SEED > sweep.csv
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "api/gemm_problem.hpp"
#include "bench/gemm_data.hpp"
#include "bench/hunting_ground.hpp"
#include "cuda/batched/launch.hpp"
#include "cuda/gemv/launch.hpp"
#include "cuda/general/launch.hpp"
#include "cuda/skinny/launch.hpp"
#include "measure/probe.hpp"
#include "plan/general_choice.hpp"
#include "plan/rivals.hpp"

namespace cliffless {
namespace {

constexpr double most_bytes = 600e6;
constexpr std::size_t scratch_bytes = 24 << 20;
constexpr std::size_t most_plans = 40;

class Sweep {
 public:
  /// Moves on to this case. Copies of it take turns, so that none is in the cache.
  void load(const bench::GemmCase& gemm) {
    const std::int64_t copies = ceil_div(std::int64_t{120'000'000}, gemm.layout().bytes);
    label_ = gemm.label();
    data_.emplace(*workbench_, gemm, copies);
    problems_.clear();
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      const auto [a, b, c] = data_->views(copy);
      const auto options = detail::raw({.beta = gemm.beta});
      if (const auto problem = api::make_gemm_problem(a.raw(), b.raw(), c.raw(), options))
        problems_.push_back(*problem);
    }
    probe_->evict_cache();
  }

  // Each returns whether its kernel can take the case.

  bool general() {
    if (has_vector()) return false;
    const GemmProblem problem = transposed(problems_[0]);
    for (const auto& outline :
         likeliest(problem, general_outlines(problem, facts(), scratch_bytes)))
      time_plan(problem, lay_out_general(problems_[0], outline.shape), cuda::launch_general);
    return true;
  }

  bool gemv() {
    if (!has_vector()) return false;
    const GemmProblem& problem = problems_[0];
    for (const auto& plan : likeliest(problem, gemv_plans(problem, facts(), scratch_bytes)))
      time_plan(problem, plan, cuda::launch_gemv);
    return true;
  }

  bool staged() {
    const auto launch = [](const auto& problem, const auto& plan, void*, const auto& device,
                           cudaStream_t stream) {
      cuda::launch_staged(problem, plan, device, stream);
    };
    const auto plan = plan_staged(problems_[0], facts());
    if (plan) time_plan(problems_[0], *plan, launch);
    return plan.has_value();
  }

  bool skinny() {
    if (!is_skinny()) return false;
    time_plan(problems_[0], plan_skinny(problems_[0], facts(), scratch_bytes), cuda::launch_skinny);
    return true;
  }

  bool cublas() {
    if (is_skinny() || problems_[0].c.indirect) return false;
    time("cuBLAS", estimate_for_cublas(problems_[0], facts()),
         [&](std::size_t copy) { peer_->gemm(data_->operands(copy)); });
    return true;
  }

 private:
  static std::unique_ptr<measuring::Probe> make_probe(const Context& context) {
    auto options = cliffless_context_defaults(CLIFFLESS_BACKEND_CUDA);
    options.device = context.device();
    return measuring::make_cuda_probe(options);
  }

  [[nodiscard]] const plan::DeviceFacts& facts() const { return device_.facts; }
  [[nodiscard]] bool has_vector() const { return std::min(problems_[0].m, problems_[0].n) == 1; }
  [[nodiscard]] bool is_skinny() const {
    return std::min({problems_[0].m, problems_[0].n, problems_[0].k}) <= plan::skinny_side;
  }

  template <class Plan>
  [[nodiscard]] std::vector<Plan> likeliest(const GemmProblem& problem,
                                            std::vector<Plan> plans) const {
    for (Plan& plan : plans) plan.microseconds = estimate(problem, plan, facts()).microseconds();
    std::ranges::sort(plans, {}, &Plan::microseconds);
    plans.resize(std::min(plans.size(), most_plans));
    return plans;
  }

  void time_plan(const GemmProblem& problem, const auto& plan, const auto& launch) {
    time(describe(plan), estimate(problem, plan, facts()), [&](std::size_t copy) {
      launch(problems_[copy], plan, scratch_.get(), device_, nullptr);
    });
  }

  void time(const std::string& plan, const auto& estimate,
            const std::function<void(std::size_t)>& run) {
    constexpr std::array resources = {"all", "memory", "cache", "tensor_cores", "issue", "waiting"};
    if (turn_ == 0) {
      fmt::print("case,plan,family,microseconds");
      for (const auto& term : *estimate.terms)
        fmt::print(",{}: {}", resources.at(static_cast<int>(term.resource)), term.name);
      fmt::print("\n");
    }
    const auto run_next = [&] { run(turn_++ % problems_.size()); };
    const std::size_t calls = std::clamp<std::size_t>(problems_.size(), 2, 8);
    run_next();
    const measuring::Sample sample = probe_->time_on_device([&] {
      for (std::size_t call = 0; call < calls; ++call) run_next();
    });
    fmt::print("{},\"{}\",{},{:.4g},{:.5g}\n", label_, plan, estimate.family,
               1e6 * sample.seconds / calls, fmt::join(estimate.counts, ","));
  }

  Context context_ = Context::cuda();
  const cuda::Device& device_ = cuda::open_device(context_.device());
  std::unique_ptr<bench::Workbench> workbench_ = bench::make_workbench(context_, 2 * most_bytes);
  std::unique_ptr<bench::Peer> peer_ = bench::make_peer(context_);
  std::unique_ptr<measuring::Probe> probe_ = make_probe(context_);
  measuring::Memory scratch_ = probe_->allocate(scratch_bytes);

  std::string label_;
  std::optional<bench::GemmData> data_;
  std::vector<GemmProblem> problems_;
  std::size_t turn_ = 0;
};

void sweep(const std::string& kernel, std::size_t cases, std::uint64_t seed) {
  const std::map<std::string, bool (Sweep::*)()> kernels = {{"general", &Sweep::general},
                                                            {"gemv", &Sweep::gemv},
                                                            {"staged", &Sweep::staged},
                                                            {"skinny", &Sweep::skinny},
                                                            {"cublas", &Sweep::cublas}};
  if (!kernels.contains(kernel)) throw std::invalid_argument("there is no kernel " + kernel);
  const bench::HuntingGround ground(most_bytes, 5e10);
  bench::Dice dice(seed);
  Sweep sweep;
  while (cases > 0) {
    const bench::Quarry quarry = ground.draw(dice);
    const auto* gemm = std::get_if<bench::GemmCase>(&quarry);
    if (gemm == nullptr || !ground.holds(quarry) || gemm->layout().bytes < 500'000) continue;
    sweep.load(*gemm);
    if (std::invoke(kernels.at(kernel), sweep)) --cases;
  }
}

}  // namespace
}  // namespace cliffless

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: time_sweep KERNEL CASES SEED");
    cliffless::sweep(argv[1], std::stoul(argv[2]), std::stoull(argv[3]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "time_sweep: %s\n", error.what());
    return 1;
  }
}
