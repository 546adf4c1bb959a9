#include "measure/ceilings.hpp"

#include <algorithm>

#include "measure/method.hpp"

namespace cliffless::measuring {
namespace {

/// Constant inputs draw less power than real ones, so this errs on the high side, as a ceiling may.
double product_rate(Probe& probe, const Backend& backend, Type type, std::int64_t side,
                    std::int64_t count) {
  const std::size_t bytes = side * side * size_of(type);
  const Memory input = probe.allocate(bytes);
  const Memory output = probe.allocate(bytes * count);
  probe.fill(input.get(), 0x3c, bytes);  // a normal number in every type

  GemmProblem problem{.type = type,
                      .m = side,
                      .n = side,
                      .k = side,
                      .batch = {},
                      .a = {},
                      .b = {},
                      .c = {},
                      .alpha = {1},
                      .beta = {0}};
  problem.a = {.data = input.get(), .alignment = 16, .row_stride = side, .col_stride = 1};
  problem.b = {.data = input.get(), .alignment = 16, .row_stride = 1, .col_stride = side};
  problem.c = {.data = output.get(), .alignment = 16, .row_stride = 1, .col_stride = side};
  if (count > 1) {
    problem.batch = {.dims = 1, .total = count, .count = {count, 1, 1, 1}};
    problem.c.batch_stride[0] = side * side;
  }
  const double seconds = steady_seconds(probe, [&] { backend.run(problem); });
  return 2 * static_cast<double>(side * side * side * count) / seconds;
}

}  // namespace

std::size_t copy_test_bytes(const Probe& probe) {
  constexpr std::size_t mebibyte = 1 << 20;
  return std::clamp<std::size_t>(probe.describe().free_bytes / 8 / mebibyte, 1, 512) * mebibyte;
}

cliffless_ceilings measure_ceilings(Probe& probe, const Backend& backend) {
  cliffless_ceilings ceilings{};
  probe.measure_own_ceilings(ceilings);
  if (probe.is_asynchronous()) {
    const auto rate = [&](Type type, int side) {
      return product_rate(probe, backend, type, side, 1);
    };
    ceilings.f64_rate = std::max(ceilings.f64_fma_rate, rate(Type::f64, 2048));
    ceilings.f16_rate = rate(Type::f16, 4096);
    ceilings.bf16_rate = rate(Type::bf16, 4096);
  } else {
    const int threads = probe.describe().processors;
    ceilings.f32_rate = product_rate(probe, backend, Type::f32, 512, threads);
    ceilings.f64_rate = product_rate(probe, backend, Type::f64, 512, threads);
    ceilings.f16_rate = ceilings.bf16_rate = ceilings.f32_rate;  // they are widened to f32
  }
  return ceilings;
}

}  // namespace cliffless::measuring
