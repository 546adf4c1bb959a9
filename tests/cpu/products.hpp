// Products that use threads, and whose bits depend on the order of their sums.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "cliffless/cliffless.hpp"

namespace cliffless::cpu_test {

/// a·aᵀ for a batch. Computing it allocates nothing here.
class Product {
 public:
  Product(std::int64_t side, std::int64_t depth, std::int64_t count, float scale = 1)
      : side_(side),
        depth_(depth),
        count_(count),
        a_(side * depth * count),
        c_(side * side * count) {
    std::minstd_rand engine(1);
    std::ranges::generate(a_,
                          [&] { return std::uniform_real_distribution(-scale, scale)(engine); });
  }

  const std::vector<float>& compute(const Context& context) {
    std::ranges::fill(c_, 0.0F);
    gemm(context, a(), a().transposed(), c());
    return c_;
  }

  Plan plan(const Context& context) { return plan_gemm(context, a(), a().transposed(), c()); }

 private:
  View<float> a() { return col_major(a_.data(), side_, depth_).batched(count_); }
  View<float> c() { return col_major(c_.data(), side_, side_).batched(count_); }

  std::int64_t side_, depth_, count_;
  std::vector<float> a_, c_;
};

inline Product small_products() { return {3, 3, 100'000}; }

/// OpenBLAS serves it.
inline Product large_product() { return {70, 1'100, 1}; }

}  // namespace cliffless::cpu_test
