// Puzzle 4. A transposition moves the same bytes as a copy. Why is it slower, and which of the
// textbook's cures does this card need?
#include "kernels/transpose.hpp"

#include <cliffless/transpose.hpp>
#include <cmath>
#include <functional>

#include "support/product.hpp"
#include "support/puzzle.hpp"
#include "support/report.hpp"

namespace {

using Move = std::function<void(const float* in, float* out, int stride)>;

struct Bench {
  static constexpr std::size_t row_bytes = side * sizeof(float);
  static constexpr std::size_t bytes = 2 * side * row_bytes;  // read and written
  static constexpr int copies = 4;  // taken in turn, so that no call finds its data in cache

  cliffless::Context gpu = cliffless::Context::cuda();
  std::vector<float> matrix = random_floats(side * side);
  std::vector<float> transposed = transposes(matrix, side);

  [[nodiscard]] cliffless::Timing measure(const Move& move, const std::vector<float>& expected,
                                          int stride = side) const {
    const std::size_t pitch = stride * sizeof(float);
    const DeviceArray<float> in(side * stride, copies);
    const DeviceArray<float> out(side * stride, copies);
    for (int i = 0; i < copies; ++i) {
      check(cudaMemcpy2D(in.data(i), pitch, matrix.data(), row_bytes, row_bytes, side,
                         cudaMemcpyHostToDevice));
    }
    const auto is_right = [&] {
      std::vector<float> found(side * side);
      check(cudaMemcpy2D(found.data(), row_bytes, out.data(), pitch, row_bytes, side,
                         cudaMemcpyDeviceToHost));
      return found == expected;
    };
    return cliffless::measure(gpu, [&](std::int64_t i) { move(in.data(i), out.data(i), stride); },
                              {.outputs = {out.range()},
                               .check = is_right,
                               .bytes = bytes,
                               .copies = copies,
                               .seconds = 0.03});
  }
};

void cures(const Bench& bench) {
  Table table = {{"", "microseconds", "GB/s"}};
  const auto add_row = [&](const char* name, const Move& move, const std::vector<float>& expected) {
    const cliffless::Timing timing = bench.measure(move, expected);
    table.push_back({name, microseconds(timing), giga_rate(timing, Bench::bytes)});
    return timing.seconds;
  };
  const auto ours = [&](const float* in, float* out, int stride) {
    cliffless::transpose(bench.gpu, cliffless::row_major(in, side, side, stride),
                         cliffless::row_major(out, side, side, stride));
  };
  const double copied = add_row("copy", copy_by_tiles, bench.matrix);
  const double scattered = add_row("naive", transpose_naive, bench.transposed);
  const double staged = add_row("tiled", transpose_tiled, bench.transposed);
  const double padded = add_row("padded", transpose_padded, bench.transposed);
  const double diagonal = add_row("diagonal", transpose_diagonal, bench.transposed);
  const double own = add_row("cliffless", ours, bench.transposed);

  print("A matrix of side " + std::to_string(side), table);
  compare("naive", scattered, "copy", copied);
  compare("tiled", staged, "naive", scattered);
  compare("padded", padded, "tiled", staged);
  compare("diagonal", diagonal, "padded", padded);
  compare("cliffless", own, "padded", padded);
}

/// Where addresses map to memory channels in a simple way, a stride of a power of two sends a whole
/// column of tiles to one channel, and a slightly longer stride does not.
void stride_sweep(const Bench& bench) {
  constexpr int longer = 256 / sizeof(float);
  constexpr double camping = 0.8;  // a share of the speed that noise cannot explain
  Table table = {{"stride, KiB", "padded", "with 256 bytes more", "diagonal"}};
  double least_share = HUGE_VAL;
  for (int stride = side; stride <= 16 * side; stride *= 2) {
    const auto exact = bench.measure(transpose_padded, bench.transposed, stride);
    const auto shifted = bench.measure(transpose_padded, bench.transposed, stride + longer);
    const auto diagonal = bench.measure(transpose_diagonal, bench.transposed, stride);
    table.push_back({std::to_string(stride * sizeof(float) / 1024), giga_rate(exact, Bench::bytes),
                     giga_rate(shifted, Bench::bytes), giga_rate(diagonal, Bench::bytes)});
    least_share = std::min(least_share, shifted.seconds / exact.seconds);
  }
  print("GB/s for the same matrix, with its rows further apart", table);
  std::printf("At worst, a power of two has %.0f%% of the speed of the longer stride.\n",
              100 * least_share);
  std::printf("Under %.0f%% would be partition camping, so this card %s.\n", 100 * camping,
              least_share < camping ? "has it" : "shows none");
}

void answer() {
  const Bench bench;
  cures(bench);
  stride_sweep(bench);
}

/// The naive kernel, timed with care.
void flawed() {
  constexpr int rounds = 2000;
  const std::vector<float> matrix = random_floats(side * side);
  const DeviceArray<float> in(matrix);
  const DeviceArray<float> out(matrix.size());
  transpose_naive(in.data(), out.data(), side);
  const double seconds = stopwatch([&] {
    for (int round = 0; round < rounds; ++round) transpose_naive(in.data(), out.data(), side);
  });
  check(cudaGetLastError());
  require(out.download() == transposes(matrix, side), "the transpose is wrong");
  std::printf("naive: %.0f GB/s\n", rounds * Bench::bytes / seconds * 1e-9);
}

}  // namespace

int main(int argc, char** argv) { return run_puzzle(argc, argv, answer, flawed); }
