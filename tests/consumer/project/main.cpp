#include <array>
#include <cliffless/cliffless.hpp>
#include <cliffless/measure.hpp>
#include <iostream>

#if defined(CUDART_VERSION) || defined(CUDA_VERSION)
#error "the public headers must not need CUDA's"
#endif

int main() try {
  const std::array<float, 4> a = {1, 2, 3, 4};
  std::array<float, 4> c = {};
  const auto view = cliffless::row_major(a.data(), 2, 2);
  const auto cpu = cliffless::Context::cpu();
  cliffless::measure(
      cpu,
      [&] { cliffless::gemm(cpu, view, view.transposed(), cliffless::row_major(c.data(), 2, 2)); },
      {.hot = true});
  std::cout << c[0] << ' ' << c[1] << ' ' << c[2] << ' ' << c[3] << '\n';
} catch (const cliffless::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
