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

/// A sum of products. `value` and `lost` together carry twice the digits of a double.
struct ExactSum {
  double value = 0;
  double lost = 0;
  double scale = 0;  ///< the sum of the magnitudes

  ON_HOST_AND_DEVICE void add(const ExactSum& other) {
    const double next = value + other.value;
    const double taken = next - value;
    lost += (value - (next - taken)) + (other.value - taken) + other.lost;
    value = next;
    scale += other.scale;
  }

  ON_HOST_AND_DEVICE void add_product(double x, double y) {
    add({x * y, std::fma(x, y, -(x * y)), std::fabs(x * y)});
  }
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

  struct Place {
    std::int64_t i, j, matrix;
  };

  /// Every `step`th term of an element's sum, from `first` on.
  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE ExactSum terms(Place place, std::int64_t first,
                                                  std::int64_t step) const {
    const auto [i, j, matrix] = place;
    ExactSum sum;
    for (std::int64_t depth = first; depth < k; depth += step) {
      sum.add_product(at<T>(a.first + matrix * a.stride + i * a.row_stride + depth * a.col_stride),
                      at<T>(b.first + matrix * b.stride + depth * b.row_stride + j * b.col_stride));
    }
    return sum;
  }

  /// `sum` has all the element's terms.
  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE Verdict judge(Place place, ExactSum sum) const {
    const double found = at<T>(index_of(place));
    if (!std::isfinite(found)) return {HUGE_VAL, false};
    sum.add_product(static_cast<Widened<T>>(beta),
                    static_cast<Widened<T>>(random_element<T>(index_of(place))));
    const double difference = std::fabs(found - sum.value - sum.lost);
    return {difference / sum.scale, difference <= tolerance<T>(std::fabs(sum.value), sum.scale)};
  }

  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE Verdict element(Place place, bool recompute) const {
    if (!recompute && std::isfinite(at<T>(index_of(place)))) return {};
    return judge<T>(place, terms<T>(place, 0, 1));
  }

 private:
  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE double at(std::int64_t index) const {
    return static_cast<Widened<T>>(static_cast<const T*>(data)[index]);
  }

  [[nodiscard]] ON_HOST_AND_DEVICE std::int64_t index_of(Place place) const {
    return c.first + place.matrix * c.stride + place.i * c.row_stride + place.j * c.col_stride;
  }

  /// With random signs a sum is far smaller than its scale, so the classical bound of k roundings
  /// would let a wrong one pass.
  template <class T>
  [[nodiscard]] ON_HOST_AND_DEVICE double tolerance(double magnitude, double scale) const {
    const double roundings = 4 + std::fmin(std::sqrt(static_cast<double>(k)), 64.0);
    const double summing = roundings * (sizeof(T) == 8 ? 0x1p-52 : 0x1p-23) * scale;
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
