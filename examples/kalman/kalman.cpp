// The prediction step of a million Kalman filters: each covariance P becomes F·P·Fᵀ.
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

constexpr std::int64_t filters = 1'000'000;
constexpr std::int64_t n = 4;  // the state is (x, y, vx, vy)
constexpr std::int64_t elements = filters * n * n;

/// Each target moves at constant velocity, and has gone unseen for a time of its own.
void make_filters(float* f, float* p) {
  std::minstd_rand engine(1);
  std::uniform_real_distribution<float> between(0.1F, 0.9F);
  for (std::int64_t at = 0; at < elements; at += n * n) {
    const float dt = between(engine);
    const float c = between(engine);  // how position and velocity vary together
    // clang-format off
    const std::array<float, n * n> transition = {1, 0, dt, 0,
                                                 0, 1, 0,  dt,
                                                 0, 0, 1,  0,
                                                 0, 0, 0,  1};
    const std::array<float, n * n> covariance = {4, 1, c, 0,
                                                 1, 4, 0, c,
                                                 c, 0, 1, 0,
                                                 0, c, 0, 1};
    // clang-format on
    std::ranges::copy(transition, f + at);
    std::ranges::copy(covariance, p + at);
  }
}

/// Compares one filter's prediction with the definition, in double precision.
bool is_right(const float* f, const float* p, const float* predicted) {
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j) {
      double sum = 0;
      for (std::int64_t k = 0; k < n; ++k) {
        for (std::int64_t l = 0; l < n; ++l)
          sum += double{f[i * n + k]} * p[k * n + l] * f[j * n + l];
      }
      const bool is_close = std::abs(predicted[i * n + j] - sum) < 1e-5;
      if (!is_close) return false;
    }
  }
  return true;
}

}  // namespace

int main() try {
  const auto context = cliffless::Context::automatic();  // the GPU if there is one
  const auto f = allocate(context, elements);
  const auto p = allocate(context, elements);
  const auto fp = allocate(context, elements);
  const auto predicted = allocate(context, elements);
  make_filters(f.get(), p.get());

  const auto each = [](const auto& data) {
    return cliffless::row_major(data.get(), n, n).batched(filters);
  };
  cliffless::gemm(context, each(f), each(p), each(fp));
  cliffless::gemm(context, each(fp), each(f).transposed(), each(predicted));
  wait_for(context);

  long wrong = 0;
  for (std::int64_t at = 0; at < elements; at += n * n) {
    if (!is_right(&f[at], &p[at], &predicted[at])) ++wrong;
  }
  std::printf("Propagated a million covariances on the %s: %ld wrong\n",
              context.is_cuda() ? "GPU" : "CPU", wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kalman: %s\n", error.what());
  return 1;
}
