// A hundred thousand Kalman filters, each of which tracks a target in the plane through noise.
// A frame of all of them is one kernel.
#include <algorithm>
#include <cliffless/fuse.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <random>
#include <vector>

#include "../memory.hpp"

namespace {

constexpr std::int64_t filters = 100'000;
constexpr std::int64_t n = 4;  // the state is (x, y, vx, vy)
constexpr std::int64_t m = 2;  // and (x, y) is measured
constexpr int frames = 20;

/// A row-major matrix for each filter, or one for all.
struct Matrices {
  Matrices(const cliffless::Context& context, std::int64_t rows, std::int64_t cols,
           std::int64_t count = filters)
      : data(allocate<float>(context, count * rows * cols)),
        view(cliffless::row_major(data.get(), rows, cols).batched(count)) {
    std::fill_n(data.get(), count * rows * cols, 0.0F);
  }

  std::shared_ptr<float[]> data;
  cliffless::View<float> view;
};

using cliffless::fuse::Matrix;

/// One frame of one filter. The noise of a measurement is 1, and that of the process is `q`.
std::vector<Matrix> step(Matrix x, Matrix p, const Matrix& z, const Matrix& f, const Matrix& h,
                         const Matrix& q) {
  x = f * x;
  p = f * p * f.transposed() + q * p.identity(n);
  const Matrix hp = h * p;
  const Matrix innovation = hp * h.transposed() + p.identity(m);
  const Matrix gain = cholesky_solve(cholesky(innovation), hp).transposed();
  return {x + gain * (z - h * x), p - gain * hp};
}

/// Each coordinate moves at a speed of its own.
float truth(std::int64_t coordinate, int frame) {
  return std::sin(static_cast<float>(coordinate)) * static_cast<float>(frame);
}

}  // namespace

int main() try {
  const auto context = cliffless::Context::automatic();  // the GPU if there is one
  const Matrices x(context, n, 1), p(context, n, n), z(context, m, 1);
  const Matrices f(context, n, n, 1), h(context, m, n, 1);
  for (std::int64_t i = 0; i < n; ++i) f.data[i * n + i] = 1;
  for (std::int64_t i = 0; i < m; ++i) f.data[i * n + m + i] = h.data[i * n + i] = 1;
  for (std::int64_t i = 0; i < filters * n; ++i) p.data[i * n + i % n] = 100;

  const cliffless::fuse::Program program(step, x.view, p.view, z.view, f.view, h.view,
                                         cliffless::Type::f32);
  std::minstd_rand engine(1);
  std::normal_distribution<float> noise;
  for (int frame = 1; frame <= frames; ++frame) {
    for (std::int64_t i = 0; i < filters * m; ++i) z.data[i] = truth(i, frame) + noise(engine);
    program.run(context, {.inputs = {x.view, p.view, z.view, f.view, h.view},
                          .outputs = {x.view, p.view},
                          .numbers = {1e-4}});
    wait_for(context);
  }

  double squares = 0;
  for (std::int64_t i = 0; i < filters * m; ++i)
    squares += std::pow(x.data[i / m * n + i % m] - truth(i, frames), 2);
  const double error = std::sqrt(squares / (filters * m)), expected = std::sqrt(p.data[0]);
  std::printf(
      "Tracked 100,000 targets on the %s, through noise of 1. The error is %.2f, and the filters "
      "expect %.2f.\n",
      context.is_cuda() ? "GPU" : "CPU", error, expected);
  return std::abs(error / expected - 1) < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kalman: %s\n", error.what());
  return 1;
}
