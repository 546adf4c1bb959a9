// Times the staged kernel under every tile and many block sizes, beside the planner's own choice.
// It shows what the planner loses, and gives the data to which plan/costs.hpp is fitted.
//
//   plan_sweep CASES SEED [dense|padded|pointers|large] > sweep.csv
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>

#include "api/gemm_problem.hpp"
#include "bench/gemm_cases.hpp"
#include "bench/gemm_data.hpp"
#include "cliffless/gemm.hpp"
#include "cuda/batched/launch.hpp"
#include "cuda/runtime/check.hpp"

namespace cliffless {
namespace {

using cuda::check;

class Sweep {
 public:
  Sweep(const bench::GemmCase& gemm, bench::Workbench& workbench, const cuda::Device& device)
      : gemm_(gemm), data_(workbench, gemm, 1), device_(device) {
    const auto [a, b, c] = data_.views(0);
    problem_ = *api::make_gemm_problem(a.raw(), b.raw(), c.raw(), detail::raw({.beta = gemm.beta}));
  }

  void run() {
    time_plan({}, "planned");
    std::vector<std::pair<double, plan::StagedChoices>> tilings;
    std::vector<std::pair<double, plan::StagedChoices>> costs;
    for (int tile = 0; tile < std::ssize(plan::tiles); ++tile) {
      for (const bool transposed : {false, true}) {
        plan::StagedChoices choices{.tile = tile, .transposed = transposed};
        if (const auto plan = plan_staged(problem_, device_.facts, choices)) costs.emplace_back(plan->cost, choices);
      }
    }
    std::ranges::sort(costs, {}, [](auto& x) { return x.first; });
    for (const auto& [cost, choices] : costs) {
      if (cost < 2.5 * costs[0].first) tilings.emplace_back(time_plan(choices, "tile"), choices);
    }
    std::ranges::sort(tilings, {}, [](auto& x) { return x.first; });
    tilings.resize(std::min<std::size_t>(tilings.size(), 2));
    for (auto [seconds, choices] : tilings) {
      for (const int threads : {64, 128, 256}) {
        for (const int kibibytes : {6, 10, 16, 24, 36, 54}) {
          for (const bool bulk : {true, false}) {
            if (!bulk && kibibytes != 16) continue;
            choices.threads = threads;
            choices.block_bytes = kibibytes * 1024;
            time_plan(choices, "block", bulk);
          }
        }
      }
    }
  }

 private:
  double time_plan(const plan::StagedChoices& choices, std::string_view kind, bool bulk = true) {
    auto plan = plan_staged(problem_, device_.facts, choices);
    if (!plan) return HUGE_VAL;
    plan->bulk &= bulk;
    if (kind == "block" && !seen_.insert(describe(*plan) + (bulk ? "b" : "")).second) return HUGE_VAL;
    static cudaEvent_t start, stop;
    if (!start) cudaEventCreate(&start), cudaEventCreate(&stop);
    cuda::launch_staged(problem_, *plan, device_, nullptr);
    const bool right = kind != "planned" || data_.check().right;
    if (kind == "planned") cuda::launch_staged(problem_, *plan, device_, nullptr);
    cudaEventRecord(start);
    for (int i = 0; i < 2; ++i) cuda::launch_staged(problem_, *plan, device_, nullptr);
    cudaEventRecord(stop);
    check(cudaDeviceSynchronize(), "run");
    float ms = 0;
    cudaEventElapsedTime(&ms, start, stop);
    const double seconds = ms / 2e3;
    const plan::Tile tile = plan::tiles[plan->tile];
    fmt::print("{},{},{},{},{},{},{},{},{},{},{},{}{}x{},{:d},{:d},{},{},{},{},{}{}{},{:.4g},{:.4g},{:.4g},{:.0f},{:.4g},{:d}\n",
               name_of(gemm_.type), gemm_.m, gemm_.n, gemm_.k, gemm_.ops, gemm_.beta, gemm_.pad, gemm_.offset, gemm_.pointers, gemm_.batch, kind,
               tile.unit == plan::Unit::fma ? 'f' : 't', tile.rows, tile.cols, plan->transposed, plan->bulk, plan->threads,
               plan->matrices_per_block, plan->slots, plan->shared_bytes, "sre"[int(plan->a.copy)], "sre"[int(plan->b.copy)], "sre"[int(plan->c.copy)],
               plan->cost, plan->instructions, plan->waves, gemm_.bytes_moved(), seconds, right);
    return seconds;
  }

  bench::GemmCase gemm_;
  bench::GemmData data_;
  const cuda::Device& device_;
  GemmProblem problem_;
  std::set<std::string> seen_;
};

}  // namespace
}  // namespace cliffless

int main(int argc, char** argv) {
  using namespace cliffless;
  if (argc != 4) return 2;
  const std::string family = argv[3];
  bench::GemmRequest request{.pointers = family == "pointers", .bytes = 400e6};
  if (family == "padded") request.pads = {1, 2, 3, 4, 5, 8}, request.offsets = {0, 1, 3};
  if (family == "large") for (int m = 24; m <= 64; ++m) request.shapes.push_back({m, m, m}), request.shapes.push_back({m, 24 + m * 7 % 41, 24 + m * 17 % 41});
  if (family == "tiny") for (int m = 1; m <= 4; ++m) for (int n = 1; n <= 4; ++n) for (int k = 1; k <= 4; ++k) request.shapes.push_back({m, n, k});
  const auto workbench = bench::make_workbench(Context::cuda(), std::size_t{1} << 30);
  fmt::print("type,m,n,k,ops,beta,pad,offset,pointers,batch,kind,tile,transposed,bulk,threads,matrices,slots,shared,copies,cost,instructions,waves,bytes,seconds,right\n");
  for (const auto& gemm : random_cases(request, std::stoul(argv[1]), std::stoul(argv[2]))) {
    Sweep(gemm, *workbench, cuda::open_device(0)).run();
  }
}
