// Puzzle 5. One thread for each of 1,000 modular powers does well at 512 bits. Why does it fall
// behind the CPU at 2,048?
#include "kernels/powmod.hpp"

#include <cliffless/powmod.hpp>
#include <cmath>
#include <functional>

#include "support/footprint.hpp"
#include "support/openssl.hpp"
#include "support/report.hpp"

namespace {

constexpr int count = 1000;
constexpr int lightly = 16;  // unrolling by this many limbs covers 512 bits, and no more

template <int Bits>
struct Problem {
  Problem() { powers.by_openssl(expected); }

  template <int Unroll>
  void by_threads(cudaStream_t stream = nullptr) const {
    power_by_threads<Bits, Unroll>(
        {bases.data(), exponents.data(), moduli.data(), results.data(), count}, stream);
  }

  void by_cliffless(const cliffless::Context& gpu) const {
    const auto view = [](const DeviceArray<Number<Bits>>& numbers) {
      auto* limbs = reinterpret_cast<std::uint32_t*>(numbers.data());
      return cliffless::integers(limbs, Number<Bits>::size).batched(count);
    };
    cliffless::powmod(gpu, view(bases), view(exponents), view(moduli), view(results));
  }

  [[nodiscard]] bool is_right() const { return results.download() == expected; }

  Powers<Bits> powers{count};
  std::vector<Number<Bits>> expected = std::vector<Number<Bits>>(count);
  DeviceArray<Number<Bits>> bases{powers.bases};
  DeviceArray<Number<Bits>> exponents{powers.exponents};
  DeviceArray<Number<Bits>> moduli{powers.moduli};
  DeviceArray<Number<Bits>> results{count};
};

struct Seconds {
  double light;
  double full;
  double ours;
  double openssl;
};

/// Adds a row for each method.
template <int Bits>
Seconds one_size(const cliffless::Context& gpu, Table& table) {
  const Problem<Bits> problem;
  const auto add_row = [&](const char* name, const cliffless::Timing& timing, int threads) -> Row& {
    return table.emplace_back(Row{name, std::to_string(Bits),
                                  figure(timing, "%.2f", timing.seconds * 1e3),
                                  std::to_string(threads)});
  };
  const auto on_gpu = [&](const char* name, const std::function<void()>& launch) {
    const cliffless::Timing timing =
        cliffless::measure(gpu, launch,
                           {.outputs = {problem.results.range()},
                            .check = [&] { return problem.is_right(); },
                            .hot = true});
    const Footprint kernel = footprint_of(gpu.stream(), launch);
    Row& row = add_row(name, timing, kernel.threads);
    row.insert(row.end(),
               {std::to_string(kernel.registers), std::to_string(kernel.local_bytes),
                text("%.0f%%", 100 * kernel.occupancy), text("%.1f%%", 100 * kernel.filled)});
    return timing.seconds;
  };
  const auto on_cpu = [&](const char* name) {
    std::vector<Number<Bits>> results(count);
    const cliffless::Timing timing =
        cliffless::measure(cliffless::Context::cpu(), [&] { problem.powers.by_openssl(results); },
                           {.outputs = {{results.data(), problem.results.bytes()}},
                            .check = [&] { return results == problem.results.download(); },
                            .hot = true});
    add_row(name, timing, host_threads());
    return timing.seconds;
  };
  constexpr int fully = Number<Bits>::size;
  return {on_gpu("lightly unrolled", [&] { problem.template by_threads<lightly>(gpu.stream()); }),
          on_gpu("fully unrolled", [&] { problem.template by_threads<fully>(gpu.stream()); }),
          on_gpu("cliffless", [&] { problem.by_cliffless(gpu); }), on_cpu("OpenSSL")};
}

void answer() {
  // footprint_of captures a graph, which the legacy default stream cannot do.
  const auto gpu = cliffless::Context::cuda(cudaStreamPerThread);
  Table table = {{"", "bits", "ms", "threads", "registers", "local bytes", "occupancy", "filled"}};
  const Seconds small = one_size<512>(gpu, table);
  one_size<1024>(gpu, table);
  const Seconds large = one_size<2048>(gpu, table);

  print("1,000 modular powers; the unrolled kernels have one thread a number", table);
  compare("At 512 bits, lightly unrolled", small.light, "OpenSSL", small.openssl);
  compare("At 2,048 bits, it", large.light, "OpenSSL", large.openssl);
  std::printf("Its arithmetic grew %.0f times, and its time %.0f times.\n",
              std::pow(2048.0 / 512, 3), large.light / small.light);
  compare("At 2,048 bits, fully unrolled", large.full, "lightly unrolled", large.light);
  compare("At 2,048 bits, cliffless", large.ours, "fully unrolled", large.full);
}

/// The kernel that did well at 512 bits, with only that number changed.
void flawed() {
  constexpr int rounds = 3;
  const Problem<2048> problem;
  problem.by_threads<lightly>();
  const double seconds = stopwatch([&] {
    for (int round = 0; round < rounds; ++round) problem.by_threads<lightly>();
  });
  check(cudaGetLastError());
  require(problem.is_right(), "the powers are wrong");
  std::printf("1,000 powers at 2,048 bits: %.1f ms\n", seconds / rounds * 1e3);
}

}  // namespace

int main(int argc, char** argv) { return run_puzzle(argc, argv, answer, flawed); }
