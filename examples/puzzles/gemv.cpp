// Puzzle 3. Why does SGEMV reach so few of the GFLOP/s that SGEMM does, and why do two correct
// libraries not give the same numbers?
#include <cliffless/gemv.hpp>

#include "support/cublas.hpp"
#include "support/product.hpp"
#include "support/report.hpp"

namespace {

struct Result {
  cliffless::Timing timing;
  double error = 0;
};

/// Both libraries on c = a·b, where a is n×n and b has one column or n.
struct Contest {
  int n;
  double operations;
  double floor_seconds;
  Result peer;
  Result ours;
};

struct Bench {
  cliffless::Context gpu = cliffless::Context::cuda();
  cliffless::Ceilings ceilings = cliffless::measure_ceilings(gpu);
  Cublas cublas;

  [[nodiscard]] Contest run(int n, int columns) const {
    const std::vector<float> host_a = random_floats(n * n);
    const std::vector<float> host_b = random_floats(n * columns);
    const ProductCheck product(host_a, host_b, n);
    // Calls take copies in turn, so that none finds its data in cache.
    const int copies = std::clamp((64 << 20) / (n * n), 1, 64);
    const DeviceArray<float> a(host_a, copies);
    const DeviceArray<float> b(host_b, copies);
    const DeviceArray<float> c(host_b.size(), copies);
    const std::size_t bytes = a.bytes() + b.bytes() + c.bytes();

    const auto measure = [&](const auto& multiply) {
      Result result;
      const auto is_right = [&] {
        result.error = product.error(c.download());
        return result.error < product.tolerance();
      };
      result.timing = cliffless::measure(
          gpu, [&](std::int64_t copy) { multiply(a.data(copy), b.data(copy), c.data(copy)); },
          {.outputs = {c.range()},
           .check = is_right,
           .bytes = bytes,
           .copies = copies,
           .seconds = 0.03});
      return result;
    };
    const auto peer = [&](const float* matrix, const float* in, float* out) {
      if (columns == 1) return cublas.gemv(n, matrix, in, out);
      cublas.gemm(n, matrix, in, out);
    };
    const auto ours = [&](const float* matrix, const float* in, float* out) {
      using cliffless::col_major;
      const auto multiply = columns == 1 ? cliffless::gemv : cliffless::gemm;
      multiply(gpu, col_major(matrix, n, n), col_major(in, n, columns), col_major(out, n, columns),
               {});
    };
    const double operations = 2.0 * n * n * columns;
    return {n, operations,
            cliffless::floor_seconds(ceilings, cliffless::Type::f32, bytes, operations),
            measure(peer), measure(ours)};
  }
};

void report(const std::string& name, const std::vector<Contest>& contests) {
  Table table = {{"n", "limit", "cuBLAS", "error", "cliffless", "error"}};
  for (const auto& [n, operations, floor_seconds, peer, ours] : contests) {
    table.push_back({std::to_string(n), text("%.0f", operations / floor_seconds * 1e-9),
                     giga_rate(peer.timing, operations), text("%.1e", peer.error),
                     giga_rate(ours.timing, operations), text("%.1e", ours.error)});
  }
  print(name + ": GFLOP/s, and the relative error", table);

  const auto [worst, best] = std::ranges::minmax(contests, {}, [](const Contest& contest) {
    return contest.peer.timing.seconds / contest.ours.timing.seconds;
  });
  compare("At its best, n = " + std::to_string(best.n) + ", cliffless", best.ours.timing.seconds,
          "cuBLAS", best.peer.timing.seconds);
  compare("At its worst, n = " + std::to_string(worst.n) + ", cliffless", worst.ours.timing.seconds,
          "cuBLAS", worst.peer.timing.seconds);
}

void answer() {
  const Bench bench;
  std::printf("It copies %.0f GB/s, and its multiply-adds reach %.0f GFLOP/s.\n",
              bench.ceilings.copy_bandwidth * 1e-9, bench.ceilings.f32_rate * 1e-9);
  std::vector<Contest> gemv;
  std::vector<Contest> gemm;
  for (const int n : {64, 256, 1088, 2048, 4352, 8000}) {
    gemv.push_back(bench.run(n, 1));
    gemm.push_back(bench.run(n, n));
  }
  report("SGEMV", gemv);
  report("SGEMM", gemm);

  const auto rate = [](const Contest& last) { return last.operations / last.peer.timing.seconds; };
  const auto share = [](const Contest& last) {
    return last.floor_seconds / last.peer.timing.seconds;
  };
  std::printf("\nAt n = %d, cuBLAS's SGEMM has %.0f times the GFLOP/s of its SGEMV.\n",
              gemv.back().n, rate(gemm.back()) / rate(gemv.back()));
  std::printf("SGEMM is at %.0f%% of its limit, and SGEMV at %.0f%% of its own.\n",
              100 * share(gemm.back()), 100 * share(gemv.back()));
}

/// GFLOP/s from one call on a small matrix, and the program's first at that.
void flawed() {
  constexpr int n = 64;
  const Cublas cublas;
  const std::vector<float> host_a = random_floats(n * n);
  const std::vector<float> host_x = random_floats(n);
  const DeviceArray<float> a(host_a);
  const DeviceArray<float> x(host_x);
  const DeviceArray<float> y(n);
  const double seconds = stopwatch([&] { cublas.gemv(n, a.data(), x.data(), y.data()); });
  require(ProductCheck(host_a, host_x, n).accepts(y.download()), "the product is wrong");
  std::printf("SGEMV at n = %d: %.3f ms, %.2g GFLOP/s\n", n, seconds * 1e3,
              2.0 * n * n / seconds * 1e-9);
}

}  // namespace

int main(int argc, char** argv) { return run_puzzle(argc, argv, answer, flawed); }
