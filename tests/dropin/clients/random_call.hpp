// A call of any function that the drop-in takes over, valid or not.
#pragma once

#include <cublas_v2.h>

#include <array>
#include <string>

#include "cliffless/types.hpp"
#include "support/random.hpp"

struct RandomCall {
  enum class Operation { gemm, gemv, geam };
  enum class Batch { single, strided, pointers };

  /// In elements.
  struct Operand {
    std::int64_t offset = 0;
    std::int64_t ld = 1;
    std::int64_t stride = 0;
    std::int64_t end = 0;
  };

  /// No operand ends past `room` elements.
  RandomCall(cliffless::test::Random& random, std::int64_t room);

  [[nodiscard]] std::string function() const;
  [[nodiscard]] std::string describe() const;

  /// `data` is A, B and C, or their arrays of pointers.
  cublasStatus_t make(void* address, cublasHandle_t handle, const void* alpha_at,
                      const void* beta_at, std::array<void*, 3> data) const;

  Operation operation;
  Batch batch;
  cliffless::Type type;
  bool is_ex, is_64;
  std::array<int, 2> ops = {};
  std::int64_t m = 0, n = 0, k = 0, count = 1;
  std::array<Operand, 3> operands;
  double alpha, beta;
  bool has_device_scalars;
  cublasMath_t math;
  bool is_spoilt = false;

 private:
  void draw_sizes(cliffless::test::Random& random, std::int64_t room);
  void lay_out(cliffless::test::Random& random);
  void spoil(cliffless::test::Random& random);
};
