// Random data, and the checks of results. Host and device run this same
// code, and it shares nothing with the library's kernels.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "cliffless/types.hpp"

#ifdef __CUDACC__
#define ON_HOST_AND_DEVICE __host__ __device__
#else
#define ON_HOST_AND_DEVICE
#endif

namespace cliffless::bench {

/// Calls `body` with a value of the element type.
template <class Body>
auto with_element(Type type, const Body& body) {
  if (type == Type::f16) return body(Half{});
  if (type == Type::bf16) return body(BFloat16{});
  return type == Type::f32 ? body(float{}) : body(double{});
}

template <class T>
using Widened = std::conditional_t<sizeof(T) == 8, double, float>;

/// From ±[0.25, 1]. A function of the index, so the check can know what an output held before.
template <class T>
ON_HOST_AND_DEVICE T random_element(std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  bits ^= bits >> 32;
  const double magnitude =
      0.25 + 0.75 * 0x1p-53 * static_cast<double>(static_cast<std::int64_t>(bits >> 11));
  return T(static_cast<Widened<T>>(bits % 2 == 0 ? magnitude : -magnitude));
}

struct Verdict {
  double error = 0;  ///< the largest |c − reference| / (|a|·|b| + |beta·c|); infinite for a NaN
  bool right = true;
};

struct GemmCheck {
  struct Matrices {
    std::int64_t first, row_stride, col_stride, stride;
  };

  Type type;
  const void* data;
  Matrices a, b, c;
  std::int64_t m, n, k, batch;
  double beta;
  /// Every element must be finite. One in this many, counted from the last, is computed anew.
  std::int64_t sampling;

  /// Of row `i` and column `j` in one matrix.
  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE Verdict element(std::int64_t i, std::int64_t j,
                                                   std::int64_t matrix, bool recompute) const {
    const auto at = [this](std::int64_t index) -> double {
      return static_cast<Widened<T>>(static_cast<const T*>(data)[index]);
    };
    const std::int64_t place = c.first + matrix * c.stride + i * c.row_stride + j * c.col_stride;
    const double found = at(place);
    if (!std::isfinite(found)) return {HUGE_VAL, false};
    if (!recompute) return {};

    // `sum` and `lost` together carry twice the digits of a double.
    double sum = 0;
    double lost = 0;
    double scale = 0;
    const auto add = [&](double x, double y) {
      const double product = x * y;
      const double next = sum + product;
      const double taken = next - sum;
      if constexpr (sizeof(T) == 8)
        lost += (sum - (next - taken)) + (product - taken) + std::fma(x, y, -product);
      sum = next;
      scale += std::fabs(product);
    };
    add(static_cast<Widened<T>>(beta), static_cast<Widened<T>>(random_element<T>(place)));
    for (std::int64_t depth = 0; depth < k; ++depth) {
      add(at(a.first + matrix * a.stride + i * a.row_stride + depth * a.col_stride),
          at(b.first + matrix * b.stride + depth * b.row_stride + j * b.col_stride));
    }
    const double difference = std::fabs(found - sum - lost);
    return {difference / scale, difference <= tolerance<T>(std::fabs(sum), scale)};
  }

 private:
  /// With random signs, rounding grows as √k: the classical bound's k would let a wrong sum pass.
  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE double tolerance(double magnitude, double scale) const {
    const double summing =
        (4 + std::sqrt(static_cast<double>(k))) * (sizeof(T) == 8 ? 0x1p-52 : 0x1p-23) * scale;
    if constexpr (sizeof(T) == 2)
      return summing + magnitude * (std::is_same_v<T, Half> ? 0x1p-11 : 0x1p-8);
    return summing;
  }
};

/// Compares every byte with the random data that the input was given.
struct TransposeCheck {
  const char* out;
  int bytes;
  std::int64_t rows, cols, batch, pad, offset;

  /// What the input is filled with, so that a peer that multiplies by 1 keeps its bits.
  static Type source_type(int bytes) { return bytes <= 4 ? Type::f32 : Type::f64; }

  [[nodiscard]] ON_HOST_AND_DEVICE std::int64_t count() const { return rows * cols * batch; }

  [[nodiscard]] ON_HOST_AND_DEVICE bool is_right(std::int64_t index) const {
    const std::int64_t line = index / cols;
    const std::int64_t j = index % cols;
    const std::int64_t from =
        (offset + (line / rows * cols + j) * (rows + pad) + line % rows) * bytes;
    const char* found = out + (line * (cols + pad) + j) * bytes;
    bool right = true;
    for (int at = 0; at < bytes; ++at) {
      const std::uint64_t bits =
          bytes <= 4
              ? std::bit_cast<std::uint32_t>(random_element<float>((from + at) / 4)) >>
                    (from + at) % 4 * 8
              : std::bit_cast<std::uint64_t>(random_element<double>((from + at) / 8)) >> at % 8 * 8;
      right = right && found[at] == static_cast<char>(bits);
    }
    return right;
  }
};

}  // namespace cliffless::bench

#undef ON_HOST_AND_DEVICE
