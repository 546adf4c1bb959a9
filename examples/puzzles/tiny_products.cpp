// Puzzle 2. Why do 1,000 products of 3×3 take about as long as 1,000 of 30×30, which are 1,000
// times the arithmetic? And is the transposition flag dearer than transposing first?
#include <array>
#include <cliffless/gemm.hpp>
#include <cliffless/transpose.hpp>

#include "support/cublas.hpp"
#include "support/product.hpp"
#include "support/report.hpp"

namespace {

constexpr int count = 1000;

/// Three ways to the same c = a·b. The first is given b, and the others only its transpose.
enum Way { plain, flag, transposing_first };

struct Batch {
  explicit Batch(int side)
      : Batch(side, random_floats(count * side * side), random_floats(count * side * side)) {}

  Batch(int side, const std::vector<float>& host_a, const std::vector<float>& host_b)
      : n(side),
        a(host_a),
        b(host_b),
        b_transposed(transposes(host_b, side)),
        scratch(host_b.size()),
        c(host_a.size()),
        product(host_a, host_b, side) {}

  int n;
  DeviceArray<float> a, b, b_transposed, scratch, c;
  ProductCheck product;
};

void in_a_loop(const Cublas& cublas, const Batch& batch, Way way) {
  const auto& [n, a, b, b_transposed, scratch, c, product] = batch;
  for (int at = 0; at < count * n * n; at += n * n) {
    if (way == plain) {
      cublas.gemm(n, a.data() + at, b.data() + at, c.data() + at);
    } else if (way == flag) {
      cublas.gemm(n, a.data() + at, b_transposed.data() + at, c.data() + at, CUBLAS_OP_T);
    } else {
      cublas.transpose(n, n, b_transposed.data() + at, scratch.data() + at);
      cublas.gemm(n, a.data() + at, scratch.data() + at, c.data() + at);
    }
  }
}

void batched(const Cublas& cublas, const Batch& batch, Way way) {
  const auto& [n, a, b, b_transposed, scratch, c, product] = batch;
  if (way == plain) {
    cublas.gemm_batched(n, count, a.data(), b.data(), n, n * n, c.data());
  } else if (way == flag) {
    cublas.gemm_batched(n, count, a.data(), b_transposed.data(), n, n * n, c.data(), CUBLAS_OP_T);
  } else {
    // cuBLAS transposes no batches, but a row of matrices is one wide matrix, and becomes a column.
    cublas.transpose(n, n * count, b_transposed.data(), scratch.data());
    cublas.gemm_batched(n, count, a.data(), scratch.data(), n * count, n, c.data());
  }
}

void ours(const cliffless::Context& gpu, const Batch& batch, Way way) {
  const auto view = [&](const DeviceArray<float>& matrices) {
    return cliffless::col_major(matrices.data(), batch.n, batch.n).batched(count);
  };
  if (way == plain) {
    cliffless::gemm(gpu, view(batch.a), view(batch.b), view(batch.c));
  } else if (way == flag) {
    cliffless::gemm(gpu, view(batch.a), view(batch.b_transposed).transposed(), view(batch.c));
  } else {
    cliffless::transpose(gpu, view(batch.b_transposed), view(batch.scratch));
    cliffless::gemm(gpu, view(batch.a), view(batch.scratch), view(batch.c));
  }
}

enum class Clock { host, device };

/// Returns the seconds that cuBLAS's plain batch takes on the device.
double one_size(const cliffless::Context& gpu, const Cublas& cublas, int n) {
  const Batch batch(n);
  Table table = {{"", "clock", "plain", "flag", "transposing first"}};
  const auto add_row = [&](const char* name, Clock clock, auto multiply, const auto& library) {
    std::array<double, 3> seconds{};
    Row& row = table.emplace_back(Row{name, clock == Clock::host ? "host" : "device"});
    for (const Way way : {plain, flag, transposing_first}) {
      const cliffless::Timing timing =
          cliffless::measure(gpu, [&] { multiply(library, batch, way); },
                             {.outputs = {batch.c.range(), batch.scratch.range()},
                              .check = [&] { return batch.product.accepts(batch.c.download()); },
                              .hot = true,
                              .wait = clock == Clock::host,
                              .seconds = 0.05});
      row.push_back(microseconds(timing));
      seconds[way] = timing.seconds;
    }
    return seconds;
  };
  // The loop is more than a stream can queue, so only the host's clock can time it.
  const auto loop = add_row("cuBLAS in a loop", Clock::host, in_a_loop, cublas);
  const auto one_call = add_row("cuBLAS batched", Clock::host, batched, cublas);
  add_row("cliffless", Clock::host, ours, gpu);
  const auto peer = add_row("cuBLAS batched", Clock::device, batched, cublas);
  const auto own = add_row("cliffless", Clock::device, ours, gpu);

  print("Microseconds for 1,000 products of size " + std::to_string(n), table);
  compare("One batched call", one_call[plain], "the loop", loop[plain]);
  compare("On the device, cuBLAS's flag", peer[flag], "its plain product", peer[plain]);
  compare("Its flag", peer[flag], "transposing first", peer[transposing_first]);
  compare("With the flag, cliffless", own[flag], "cuBLAS", peer[flag]);
  return peer[plain];
}

void answer() {
  const auto gpu = cliffless::Context::cuda();
  const Cublas cublas;
  const double small = one_size(gpu, cublas, 3);
  const double large = one_size(gpu, cublas, 30);
  std::printf("\nOn the device, cuBLAS's batch takes %.2f times as long at size 30 as at size 3.\n",
              large / small);
}

/// A call for each product.
void flawed() {
  constexpr int rounds = 50;
  const Cublas cublas;
  const Batch batch(3);
  in_a_loop(cublas, batch, flag);
  const double seconds = stopwatch([&] {
    for (int round = 0; round < rounds; ++round) in_a_loop(cublas, batch, flag);
  });
  require(batch.product.accepts(batch.c.download()), "the products are wrong");
  std::printf("1,000 products of size 3: %.3f ms\n", seconds / rounds * 1e3);
}

}  // namespace

int main(int argc, char** argv) { return run_puzzle(argc, argv, answer, flawed); }
