// Times every kernel that can take a case, beside its estimate and the counts behind that
// (gemm/model.hpp). Kernels that choose by the estimate run many plans. The cases are random,
// mostly a hunt's, or those of a file of shapes. fit_times.py reads the output.
//
//   time_sweep CASES SEED > sweep.csv
//   time_sweep SHAPES.csv > sweep.csv
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>

#include "api/gemm_problem.hpp"
#include "bench/gemm_cases.hpp"
#include "bench/gemm_data.hpp"
#include "bench/hunting_ground.hpp"
#include "cli/jobs.hpp"
#include "gemm/cublas/algorithm.hpp"
#include "gemm/direct/launch.hpp"
#include "gemm/gemv/launch.hpp"
#include "gemm/general/algorithm.hpp"
#include "gemm/general/launch.hpp"
#include "gemm/skinny/algorithm.hpp"
#include "gemm/skinny/launch.hpp"
#include "gemm/staged/algorithm.hpp"
#include "gemm/staged/launch.hpp"
#include "gemm/warpgroup/plan.hpp"
#include "measure/cuda/probe.hpp"

namespace cliffless {
namespace {

constexpr double most_bytes = 400e6;  ///< of a hunt's case
constexpr double workbench_bytes = 2 * most_bytes;
constexpr double most_operations = 2e11;
constexpr std::size_t scratch_bytes = 24 << 20;

class Sweep {
 public:
  void run(const bench::GemmCase& gemm) {
    load(gemm);
    const GemmProblem& given = problems_[0];
    const bool has_vector = std::min(given.m, given.n) == 1;
    if (!has_vector && (!gemm.pointers || gemm.offset == 0)) {
      time("cublas", "", estimate_for_cublas(given, card()),
           [&](std::size_t copy) { peer_->gemm(data_->operands(copy)); });
    }
    const auto of = [&](const GemmProblem& problem) {
      return [&](const auto& plan) { return estimate(problem, plan, card()); };
    };
    time_likeliest("staged", staged_candidates(given, card()), of(given),
                   [](const GemmProblem& problem, const plan::StagedPlan& staged, void* /*scratch*/,
                      const cuda::Device& device, cudaStream_t stream) {
                     cuda::launch_staged(problem, staged, device, stream);
                   });
    for (const plan::DirectPlan& direct : direct_plans(given, card())) {
      time("direct", describe(direct), estimate(given, direct, card()), [&](std::size_t copy) {
        cuda::launch_direct(problems_[copy], direct, device_, nullptr);
      });
    }
    if (std::min({given.m, given.n, given.k}) <= plan::skinny_side) {
      time_likeliest("skinny", skinny_plans(given, card(), scratch_bytes), of(given),
                     cuda::launch_skinny);
    }
    if (has_vector) {
      return time_likeliest("gemv", gemv_plans(given, card(), scratch_bytes), of(given),
                            cuda::launch_gemv);
    }
    const GemmProblem problem = transposed(given);
    time_likeliest("general", general_outlines(problem, card(), scratch_bytes), of(problem),
                   cuda::launch_general);
    time_likeliest(
        "warpgroups", warpgroup_outlines(problem, card(), scratch_bytes),
        [&](const auto& plan) { return estimate_for_warpgroups(problem, plan, card()); },
        cuda::launch_general);
  }

 private:
  [[nodiscard]] const plan::Card& card() const { return device_.card; }

  /// Copies of the case take turns, so that none is in the cache.
  void load(const bench::GemmCase& gemm) {
    const std::int64_t copies =
        std::min<std::int64_t>(ceil_div(std::int64_t{120'000'000}, gemm.layout().bytes), 400);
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

  [[nodiscard]] plan::GeneralPlan completed(const plan::GeneralPlan& outline) const {
    return lay_out_general(problems_[0], outline.shape);
  }
  static auto completed(const auto& plan) { return plan; }

  void time_likeliest(const std::string& table, auto plans, const auto& estimate_of,
                      const auto& launch) {
    constexpr std::size_t most_plans = 30;
    constexpr double most_microseconds = 1500;
    std::ranges::sort(plans, {},
                      [&](const auto& plan) { return estimate_of(plan).microseconds(); });
    double spent = 0;
    std::set<std::pair<std::string, double>> seen;
    for (std::size_t i = 0; i < std::min(plans.size(), most_plans) && spent < most_microseconds;
         ++i) {
      const auto plan = completed(plans[i]);
      const std::string description = describe(plan);
      const auto expected = estimate_of(plans[i]);
      if (!seen.emplace(description, expected.microseconds()).second) continue;
      spent += time(table, description, expected, [&](std::size_t copy) {
        launch(problems_[copy], plan, scratch_.get(), device_, nullptr);
      });
    }
  }

  /// Returns the microseconds of a call.
  double time(const std::string& table, const std::string& plan, const auto& estimate,
              const std::function<void(std::size_t)>& run) {
    constexpr std::array resources = {"all", "memory", "cache", "tensor_cores", "issue", "waiting"};
    if (tables_.insert(table).second) {
      fmt::print("{},case,plan,families: {},estimate,microseconds", table,
                 estimate.terms->front().microseconds.size());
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
    const double microseconds = 1e6 * sample.seconds / calls;
    fmt::print("{},{},\"{}\",{},{:.4g},{:.4g},{:.5g}\n", table, label_, plan, estimate.family,
               estimate.microseconds(), microseconds, fmt::join(estimate.counts, ","));
    return microseconds;
  }

  Context context_ = Context::cuda();
  std::shared_ptr<cuda::ContextState> state_ = cuda::ContextState::open(context_.device());
  const cuda::Device& device_ = state_->device();
  std::unique_ptr<bench::Workbench> workbench_ = bench::make_workbench(context_, workbench_bytes);
  std::unique_ptr<bench::Peer> peer_ = bench::make_peer(context_);
  std::unique_ptr<measuring::Probe> probe_ = cuda::make_probe(*state_, nullptr);
  measuring::Memory scratch_ = probe_->allocate(scratch_bytes);

  std::string label_;
  std::optional<bench::GemmData> data_;
  std::vector<GemmProblem> problems_;
  std::size_t turn_ = 0;
  std::set<std::string> tables_;  ///< whose heading is written
};

/// A hunt's case, or one of the kinds that programs have more often than a hunt does.
bench::Case draw(const bench::HuntingGround& ground, bench::Random& random) {
  bench::Case subject = ground.draw(random);
  auto* gemm = std::get_if<bench::GemmCase>(&subject);
  if (gemm == nullptr || random.below(2) == 0) return subject;
  if (gemm->is_gemv && random.below(2) == 0) {
    const double bytes = gemm->bytes_moved();
    gemm->batch = 1;
    gemm->m = random.log_uniform(2, 100);
    gemm->k = static_cast<std::int64_t>(bytes / size_of(gemm->type) / (gemm->m + 2));
    if (random.below(2) == 0) std::swap(gemm->m, gemm->k);
  } else if (gemm->is_gemv) {
    gemm->batch = 1;
    gemm->m = random.log_uniform(300, 9000);
    gemm->k = random.log_uniform(gemm->m / 2.0, gemm->m * 2.0);
    if (random.below(2) == 0) gemm->k = gemm->m = gemm->m / 4 * 4;
  } else if (gemm->operations() > 1e6 * gemm->batch) {
    gemm->batch = 1;
    gemm->pointers = false;
  }
  return subject;
}

/// Larger than a hunt's. Only a long run shows how near a plan comes to the card's limit.
bench::GemmCase draw_long_run(bench::Random& random) {
  const bench::GemmRequest request{
      .types = {Type::f16, Type::bf16, Type::f32, Type::f32, Type::f64, Type::f64},
      .bytes = static_cast<double>(random.log_uniform(0.75 * most_bytes, 1.5 * most_bytes))};
  const auto draw = random.below(3) == 0 ? bench::random_gemvs : bench::random_skinny_cases;
  return draw(request, 1, random.seed())[0];
}

std::vector<bench::GemmCase> random_cases(std::size_t count, std::uint64_t seed) {
  const bench::HuntingGround ground(most_bytes, most_operations);
  bench::Random random(seed);
  std::vector<bench::GemmCase> cases;
  while (cases.size() < count) {
    const bench::Case subject = draw(ground, random);
    const auto* gemm = std::get_if<bench::GemmCase>(&subject);
    if (gemm != nullptr && ground.holds(subject)) cases.push_back(*gemm);
    if (cases.size() % 5 == 4 && cases.size() < count) cases.push_back(draw_long_run(random));
  }
  return cases;
}

std::vector<bench::GemmCase> listed_cases(const std::string& path) {
  std::vector<bench::GemmCase> cases = cli::products_in_file(path);
  for (const bench::GemmCase& gemm : cases) {
    if (gemm.bytes_at_most() > workbench_bytes) {
      throw std::invalid_argument(
          fmt::format("{} takes over {} MB", gemm.label(), workbench_bytes / 1e6));
    }
  }
  return cases;
}

}  // namespace
}  // namespace cliffless

int main(int argc, char** argv) {
  try {
    if (argc != 2 && argc != 3)
      throw std::invalid_argument("usage: time_sweep CASES SEED, or time_sweep SHAPES.csv");
    const auto cases = argc == 2
                           ? cliffless::listed_cases(argv[1])
                           : cliffless::random_cases(std::stoul(argv[1]), std::stoull(argv[2]));
    cliffless::Sweep sweep;
    for (const auto& gemm : cases) sweep.run(gemm);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "time_sweep: %s\n", error.what());
    return 1;
  }
}
