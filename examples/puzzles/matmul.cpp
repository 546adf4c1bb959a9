// Puzzle 1. Why does a block of 64×64 threads beat cuBLAS, why is the first call so slow, and why
// does a tile of 16, which loads 16 times less, not run 16 times as fast?
#include "kernels/matmul.hpp"

#include <cliffless/gemm.hpp>
#include <functional>
#include <map>

#include "support/cublas.hpp"
#include "support/product.hpp"
#include "support/report.hpp"

namespace {

using Multiply = std::function<void(Operands)>;

class Problem {
 public:
  explicit Problem(int n) : Problem(n, random_floats(n * n), random_floats(n * n)) {}

  [[nodiscard]] double operations() const { return 2.0 * n_ * n_ * n_; }

  [[nodiscard]] double time_unchecked(const Multiply& multiply) const {
    multiply(operands());  // to warm up
    return stopwatch([&] { multiply(operands()); });
  }

  [[nodiscard]] double time_first_call(const Multiply& multiply) const {
    check(cudaMemset(c_.data(), 0xff, c_.bytes()));
    const double seconds = stopwatch([&] { multiply(operands()); });
    require(is_right(), "the product is wrong");
    return seconds;
  }

  [[nodiscard]] cliffless::Timing measure(const cliffless::Context& gpu,
                                          const Multiply& multiply) const {
    return cliffless::measure(gpu, [&] { multiply(operands()); },
                              {.outputs = {c_.range()},
                               .check = [&] { return is_right(); },
                               .hot = true,
                               .seconds = 0.02});
  }

 private:
  Problem(int n, const std::vector<float>& a, const std::vector<float>& b)
      : n_(n), a_(a), b_(b), c_(a.size()), check_(a, b, n) {}

  [[nodiscard]] Operands operands() const { return {a_.data(), b_.data(), c_.data(), n_}; }
  [[nodiscard]] bool is_right() const { return check_.accepts(c_.download()); }

  int n_;
  DeviceArray<float> a_, b_, c_;
  ProductCheck check_;
};

struct Method {
  std::string name;
  Multiply multiply;
};

void first_calls(const cliffless::Context& gpu, const std::vector<Method>& methods) {
  const Problem problem(64);
  Table table = {{"", "first call", "warmed up", "ratio"}};
  for (const auto& [name, multiply] : methods) {
    const double first = problem.time_first_call(multiply);
    const cliffless::Timing warm = problem.measure(gpu, multiply);
    table.push_back(
        {name, text("%.1f", first * 1e6), microseconds(warm), text("%.0f", first / warm.seconds)});
  }
  print("Microseconds at width 64", table);
}

/// Returns the seconds of each method that ran at the last width.
std::map<std::string, double> all_widths(const cliffless::Context& gpu,
                                         const std::vector<Method>& methods) {
  std::vector<Problem> problems;
  Table table = {{"width"}};
  for (int n = 16; n <= 4096; n *= 4) {
    problems.emplace_back(n);
    table[0].push_back(std::to_string(n));
  }
  table[0].emplace_back("GFLOP/s");

  std::map<std::string, double> seconds;
  std::string refusals;
  for (const auto& [name, multiply] : methods) {
    Row& row = table.emplace_back(Row{name});
    try {
      cliffless::Timing timing;
      for (const Problem& problem : problems) {
        timing = problem.measure(gpu, multiply);
        row.push_back(microseconds(timing));
      }
      row.push_back(giga_rate(timing, problems.back().operations()));
      seconds[name] = timing.seconds;
    } catch (const cliffless::Error& error) {
      if (error.status() != cliffless::Status::device_error) throw;
      row.resize(table[0].size(), "-");
      refusals += name + ": " + error.what() + ".\n";
      refusals += text("A stopwatch alone gives it %.1f microseconds at the last width.\n",
                       problems.back().time_unchecked(multiply) * 1e6);
      cudaGetLastError();  // clears the failure that the stopwatch ignored
    }
  }
  print("Microseconds, and the rate at the last width", table);
  std::fputs(refusals.c_str(), stdout);
  return seconds;
}

void answer() {
  std::unique_ptr<Cublas> cublas;
  std::unique_ptr<cliffless::Context> gpu;
  const double handle_seconds = stopwatch([&] { cublas = std::make_unique<Cublas>(); });
  const double context_seconds =
      stopwatch([&] { gpu = std::make_unique<cliffless::Context>(cliffless::Context::cuda()); });

  const Method plain{"naive", multiply_naive<L1::used>};
  const Method peer{"cuBLAS", [&](Operands p) { cublas->gemm(p.n, p.a, p.b, p.c); }};
  const Method ours{"cliffless", [&](Operands p) {
                      const auto view = [&](auto* m) { return cliffless::col_major(m, p.n, p.n); };
                      cliffless::gemm(*gpu, view(p.a), view(p.b), view(p.c));
                    }};
  first_calls(*gpu, {plain, peer, ours});
  std::printf("Before that, cuBLAS's handle took %.0f ms to make, and cliffless's context %.0f.\n",
              handle_seconds * 1e3, context_seconds * 1e3);

  const auto seconds = all_widths(*gpu, {plain,
                                         {"tile 4", multiply_tiled<4>},
                                         {"tile 16", multiply_tiled<16>},
                                         {"tile 32", multiply_tiled<32>},
                                         {"tile 64", multiply_tiled<64>},
                                         {"register-blocked", multiply_register_blocked},
                                         peer,
                                         ours,
                                         {"naive without L1", multiply_naive<L1::bypassed>},
                                         {"tile 16 without L1", multiply_tiled<16, L1::bypassed>}});
  std::puts("\nAt the last width:");
  for (const auto& [subject, other] : {std::pair{"tile 16", "naive"},
                                       {"tile 16 without L1", "naive without L1"},
                                       {"register-blocked", "tile 16"},
                                       {"cuBLAS", "register-blocked"},
                                       {"cliffless", "cuBLAS"}}) {
    compare(subject, seconds.at(subject), other, seconds.at(other));
  }
}

/// The biggest tile must be the best, and nobody asks whether it launched.
void flawed() {
  const Problem problem(1024);
  const double seconds = problem.time_unchecked(multiply_tiled<64>);
  std::printf("tile 64: %.3f ms, %.0f GFLOP/s\n", seconds * 1e3,
              problem.operations() / seconds * 1e-9);
}

}  // namespace

int main(int argc, char** argv) { return run_puzzle(argc, argv, answer, flawed); }
