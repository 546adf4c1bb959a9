// Times the staged kernel under the planner's choice, and under the plans that came next.
// fit_costs.py reads the output. A family is a name from request_for(), or a list of sizes.
//
//   plan_sweep FAMILY CASES SEED > sweep.csv
#include <fmt/format.h>

#include <algorithm>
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
#include "gemm/staged/launch.hpp"
#include "measure/cuda/probe.hpp"

namespace cliffless {
namespace {

bench::GemmRequest request_for(const std::string& family) {
  const auto shapes = [](const char* list) {
    std::vector<bench::Shape> all;
    for (const cli::Sides& sides : cli::parse_sizes({"size", {list}}, 3))
      all.push_back({sides[0], sides[1], sides[2]});
    return all;
  };
  const std::map<std::string, bench::GemmRequest> families = {
      {"dense", {}},
      {"tiny", {.shapes = shapes("1..8x1..8x1..8")}},
      {"large", {.shapes = shapes("24..64x24..64x24..64")}},
      {"aligned",
       {.shapes = shapes("8..64:8x8..64:8x8..64:8,16..64:16,4..64:*2x4..64:*2x4..64:*2")}},
      {"aligned_halves",
       {.shapes = shapes("16..64:8x16..64:8x8..64:8,32..64:32x32..64:32x8..64:*2"),
        .types = {Type::f16, Type::bf16}}},
      {"padded_halves",
       {.shapes = shapes("24..64:8,28..62:2"), .types = {Type::f16}, .pads = {4, 5, 8}}},
      {"large_padded",
       {.shapes = shapes("24..64x24..64x24..64,32..64:32x32..64:32x32..64:32"),
        .pads = {1, 2, 4, 8},
        .offsets = {0, 1}}},
      {"large_pointers", {.shapes = shapes("24..64x24..64x24..64"), .pointers = true}},
      {"padded", {.pads = {1, 2, 3, 4, 8}, .offsets = {0, 1, 3}}},
      {"pointers", {.pointers = true}}};
  return families.contains(family) ? families.at(family)
                                   : bench::GemmRequest{.shapes = shapes(family.c_str())};
}

/// A ranking needs less care than measure() takes, and far more plans than it has time for.
void time_plans(const bench::GemmCase& gemm, const bench::GemmData& data, measuring::Probe& probe,
                double floor) {
  constexpr double slack = 1.5;
  constexpr std::size_t most_plans = 60;
  const auto [a, b, c] = data.views(0);
  const auto problem =
      api::make_gemm_problem(a.raw(), b.raw(), c.raw(), detail::raw({.beta = gemm.beta}));
  if (!problem) return;
  const cuda::Device device = cuda::ContextState::open(0)->device();
  std::vector<plan::StagedPlan> plans = staged_plans(*problem, device.card, slack);
  std::ranges::stable_sort(plans, {}, &plan::StagedPlan::cycles);
  std::set<std::string> seen;
  for (const plan::StagedPlan& plan : plans) {
    if (seen.size() == most_plans) break;
    if (!seen.insert(describe(plan)).second) continue;
    const auto launch = [&] { cuda::launch_staged(*problem, plan, device, nullptr); };
    launch();
    if (seen.size() == 1) {
      if (!data.check().right) throw std::runtime_error(gemm.label() + " is wrong");
      launch();
    }
    const double seconds = probe.time_on_device([&] { launch(), launch(); }).seconds / 2;
    fmt::print("{},\"{}\",{},{:.4g},{:.4g},{:.4g}\n", gemm.label(), describe(plan), gemm.batch,
               floor, seconds, fmt::join(plan.costs.counts(), ","));
  }
}

void sweep(const std::string& family, std::size_t count, std::uint64_t seed) {
  const auto cases = random_cases(request_for(family), count, seed);
  const Context context = Context::cuda();
  const Ceilings ceilings = measure_ceilings(context);
  const auto workbench = bench::make_workbench(context, std::size_t{1} << 30);
  const auto probe = cuda::make_probe(*cuda::ContextState::open(context.device()), nullptr);

  fmt::print("case,plan,batch,floor,seconds");
  for (const plan::CostWeight& weight : plan::cost_weights) fmt::print(",{}", weight.name);
  fmt::print("\n");
  for (const bench::GemmCase& gemm : cases) {
    time_plans(gemm, {*workbench, gemm, 1}, *probe,
               floor_seconds(ceilings, gemm.type, gemm.bytes_moved(), gemm.operations()));
  }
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
