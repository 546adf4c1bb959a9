// Times the staged kernel under every tile and several block sizes, beside the planner's own
// choice. fit_costs.py reads the output.
//
//   plan_sweep FAMILY CASES SEED > sweep.csv
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <string>

#include "api/gemm_problem.hpp"
#include "bench/gemm_cases.hpp"
#include "bench/gemm_data.hpp"
#include "cli/lists.hpp"
#include "cliffless/gemm.hpp"
#include "cliffless/measure.hpp"
#include "cuda/batched/launch.hpp"
#include "measure/probe.hpp"

namespace cliffless {
namespace {

bench::GemmRequest request_for(const std::string& family) {
  const auto shapes = [](const char* list) { return cli::parse_shapes({"size", {list}}); };
  const std::map<std::string, bench::GemmRequest> families = {
      {"dense", {}},
      {"tiny", {.shapes = shapes("1..8x1..8x1..8")}},
      {"large", {.shapes = shapes("24..64x24..64x24..64")}},
      {"aligned", {.shapes = shapes("8..64:8x8..64:8x8..64:8,16..64:16,4..64:*2x4..64:*2x4..64:*2")}},
      {"large_padded", {.shapes = shapes("24..64x24..64x24..64,32..64:32x32..64:32x32..64:32"), .pads = {1, 2, 4, 8}, .offsets = {0, 1}}},
      {"large_pointers", {.shapes = shapes("24..64x24..64x24..64"), .pointers = true}},
      {"padded", {.pads = {1, 2, 3, 4, 8}, .offsets = {0, 1, 3}}},
      {"pointers", {.pointers = true}}};
  if (!families.contains(family)) throw std::invalid_argument("there is no family " + family);
  return families.at(family);
}

class Sweep {
 public:
  Sweep(const bench::GemmCase& gemm, bench::Workbench& workbench, measuring::Probe& probe, const Ceilings& ceilings)
      : gemm_(gemm), data_(workbench, gemm, 1), probe_(probe),
        floor_(floor_seconds(ceilings, gemm.type, gemm.bytes_moved(), gemm.operations())) {
    const auto [a, b, c] = data_.views(0);
    const auto problem = api::make_gemm_problem(a.raw(), b.raw(), c.raw(), detail::raw({.beta = gemm.beta}));
    if (!problem) throw std::logic_error("a case is empty");
    problem_ = *problem;
  }

  void run() {
    time_plan({});
    std::multimap<double, plan::StagedChoices> by_time;
    for (int tile = 0; tile < std::ssize(plan::tiles); ++tile) {
      for (const bool transposed : {false, true}) {
        const plan::StagedChoices choices{tile, transposed};
        by_time.emplace(time_plan(choices), choices);
      }
    }
    by_time.erase(std::next(by_time.begin(), 2), by_time.end());
    for (auto [seconds, choices] : by_time) {
      for (const double aversion : {0.01, 0.2, 0.5, 2.0, 5.0, 30.0}) {
        time_plan({choices.tile, choices.transposed, std::nullopt, aversion});
      }
      for (const int threads : {64, 96, 128, 192, 256}) {
        for (const int bytes_per_thread : {150, 210, 280}) {
          choices.block = {threads, threads * bytes_per_thread};
          time_plan(choices);
        }
      }
    }
  }

 private:
  /// A ranking needs less care than measure() takes, and far more plans than it has time for.
  double time_plan(const plan::StagedChoices& choices) {
    const auto plan = plan_staged(problem_, device_.facts, choices);
    if (!plan) return HUGE_VAL;
    const bool is_planned = times_.empty();
    if (is_planned) planned_cycles_ = plan->costs.cycles();
    if (plan->costs.cycles() > 1.7 * planned_cycles_) return HUGE_VAL;
    const auto [entry, is_new] = times_.try_emplace(describe(*plan));
    if (!is_new) return entry->second;

    const auto launch = [&] { cuda::launch_staged(problem_, *plan, device_, nullptr); };
    launch();
    if (is_planned && !data_.check().right) throw std::runtime_error(gemm_.label() + " is wrong");
    if (is_planned) launch();
    entry->second = probe_.time_on_device([&] { launch(), launch(); }).seconds / 2;
    fmt::print("{},\"{}\",{},{:.4g},{:.4g},{:.4g}\n", gemm_.label(), entry->first, gemm_.batch, floor_,
               entry->second, fmt::join(plan->costs.counts(), ","));
    return entry->second;
  }

  const bench::GemmCase& gemm_;
  bench::GemmData data_;
  measuring::Probe& probe_;
  double floor_;
  const cuda::Device& device_ = cuda::open_device(0);
  GemmProblem problem_;
  double planned_cycles_ = 0;
  std::map<std::string, double> times_;
};

void sweep(const std::string& family, std::size_t count, std::uint64_t seed) {
  const auto cases = random_cases(request_for(family), count, seed);
  const Context context = Context::cuda();
  const Ceilings ceilings = measure_ceilings(context);
  const auto workbench = bench::make_workbench(context, std::size_t{1} << 30);
  auto options = cliffless_context_defaults(CLIFFLESS_BACKEND_CUDA);
  options.device = context.device();
  const auto probe = measuring::make_cuda_probe(options);

  fmt::print("case,plan,batch,floor,seconds");
  for (const plan::CostWeight& weight : plan::cost_weights) fmt::print(",{}", weight.name);
  fmt::print("\n");
  for (const bench::GemmCase& gemm : cases) Sweep(gemm, *workbench, *probe, ceilings).run();
}

}  // namespace
}  // namespace cliffless

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: plan_sweep FAMILY CASES SEED");
    cliffless::sweep(argv[1], std::stoul(argv[2]), std::stoull(argv[3]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "plan_sweep: %s\n", error.what());
    return 1;
  }
}
