// cuBLAS lowers its precision if the environment says so. We never do.
#include <cstdlib>
#include <limits>

#include "support/buffer.hpp"
#include "support/forced.hpp"
#include "support/fresh_process.hpp"

namespace cliffless::test {
namespace {

/// Squares a matrix whose diagonal has its last bit set, and lies far below another element.
template <class T>
void expect_every_bit() {
  constexpr int side = 2048;
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  std::vector<T> values(side * side);
  for (int i = 0; i < side; ++i) values[i * side + i] = 1 + epsilon;
  values[2] = 1e15;
  const Buffer given(Device::cuda, std::as_bytes(std::span(values)));
  const Buffer result(Device::cuda, sizeof(T) * values.size());
  const auto a = col_major(given.data<T>(), side, side);
  const auto c = col_major(result.data<T>(), side, side);
  const Context context = forced_context("cublas");
  EXPECT_EQ(plan_gemm(context, a, a, c).kernel, "cublas");
  gemm(context, a, a, c);
  result.read(std::as_writable_bytes(std::span(values)));
  EXPECT_EQ(values[0] - 1, 2 * epsilon);
}

using FreshProcessPrecision = DeviceTest;

TEST_P(FreshProcessPrecision, IsNotLoweredByTheEnvironment) {
  in_fresh_process([] {
    setenv("NVIDIA_TF32_OVERRIDE", "1", 1);
    setenv("CUBLAS_EMULATE_SINGLE_PRECISION", "1", 1);
    setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", 1);
    setenv("CUBLAS_EMULATION_STRATEGY", "eager", 1);
    setenv("CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT", "24", 1);
    expect_every_bit<float>();
    expect_every_bit<double>();
  });
}

CLIFFLESS_TEST_ON(FreshProcessPrecision, Device::cuda);

}  // namespace
}  // namespace cliffless::test
