// A hundred thousand Kalman filters, each of which tracks a target in the plane through noise.
#include <algorithm>
#include <array>
#include <cliffless/cliffless.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <random>

#include "memory.hpp"

namespace {

constexpr std::int64_t filters = 100'000;
constexpr std::int64_t n = 4;  // the state is (x, y, vx, vy)
constexpr std::int64_t m = 2;  // and (x, y) is measured
constexpr int frames = 20;

/// A row-major matrix for each filter, or one for all.
struct Matrices {
  Matrices(const cliffless::Context& context, std::int64_t rows, std::int64_t cols,
           std::int64_t count = filters)
      : data(allocate(context, count * rows * cols)),
        view(cliffless::row_major(data.get(), rows, cols).batched(count)) {
    std::fill_n(data.get(), count * rows * cols, 0.0F);
  }

  std::shared_ptr<float[]> data;
  cliffless::View<float> view;
};

class Filters {
 public:
  explicit Filters(const cliffless::Context& context) : context_(context) {
    for (std::int64_t i = 0; i < n; ++i) f_.data[i * n + i] = identity_.data[i * n + i] = 1;
    for (std::int64_t i = 0; i < m; ++i) f_.data[i * n + m + i] = h_.data[i * n + i] = 1;
    for (std::int64_t i = 0; i < filters * n; ++i) p_.data[i * n + i % n] = 100;
  }

  /// x = F·x, and P = F·P·Fᵀ + Q.
  void predict() {
    constexpr double process_noise = 1e-4;
    gemm(context_, f_.view, x_.view, next_x_.view);
    std::swap(x_, next_x_);
    gemm(context_, f_.view, p_.view, fp_.view);
    gemm(context_, fp_.view, f_.view.transposed(), p_.view);
    gemm(context_, identity_.view, identity_.view, p_.view, {.alpha = process_noise, .beta = 1});
  }

  /// With the gain K = P·Hᵀ·S⁻¹ for S = H·P·Hᵀ + R, where R is the identity. It overwrites z.
  void update(const Matrices& z) {
    gemm(context_, h_.view, x_.view, z.view, {.alpha = -1, .beta = 1});
    gemm(context_, h_.view, p_.view, hp_.view);
    gemm(context_, h_.view, h_.view.transposed(), s_.view);
    gemm(context_, hp_.view, h_.view.transposed(), s_.view, {.beta = 1});
    cliffless::linalg::cholesky(context_, s_.view, s_.view);
    cliffless::linalg::cholesky_solve(context_, s_.view, hp_.view, gain_.view.transposed());
    gemm(context_, gain_.view, z.view, x_.view, {.beta = 1});
    gemm(context_, gain_.view, hp_.view, p_.view, {.alpha = -1, .beta = 1});
  }

  [[nodiscard]] float position(std::int64_t filter, std::int64_t axis) const {
    return x_.data[filter * n + axis];
  }
  [[nodiscard]] float variance() const { return p_.data[0]; }

 private:
  cliffless::Context context_;
  Matrices f_{context_, n, n, 1}, h_{context_, m, n, 1}, identity_{context_, n, n, 1};
  Matrices x_{context_, n, 1}, next_x_{context_, n, 1}, p_{context_, n, n}, fp_{context_, n, n};
  Matrices hp_{context_, m, n}, s_{context_, m, m}, gain_{context_, n, m};
};

/// Each coordinate moves at a speed of its own.
float truth(std::int64_t coordinate, int frame) {
  return std::sin(static_cast<float>(coordinate)) * static_cast<float>(frame);
}

}  // namespace

int main() try {
  const auto context = cliffless::Context::automatic();  // the GPU if there is one
  Filters all(context);
  const Matrices z(context, m, 1);
  std::minstd_rand engine(1);
  std::normal_distribution<float> noise;
  for (int frame = 1; frame <= frames; ++frame) {
    for (std::int64_t i = 0; i < filters * m; ++i) z.data[i] = truth(i, frame) + noise(engine);
    all.predict();
    all.update(z);
    wait_for(context);
  }

  double squares = 0;
  for (std::int64_t i = 0; i < filters * m; ++i)
    squares += std::pow(all.position(i / m, i % m) - truth(i, frames), 2);
  const double error = std::sqrt(squares / (filters * m)), expected = std::sqrt(all.variance());
  std::printf(
      "Tracked 100,000 targets on the %s, through noise of 1. The error is %.2f, and the filters "
      "expect %.2f.\n",
      context.is_cuda() ? "GPU" : "CPU", error, expected);
  return std::abs(error / expected - 1) < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kalman: %s\n", error.what());
  return 1;
}
