#include "bench/linalg_samples.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

namespace cliffless::bench {
namespace {

using Number = std::complex<double>;
using Vector = std::vector<Number>;
using linalg::Operation;
using enum linalg::Operation;

/// Calls `body` with a value of the C++ type.
template <class Body>
auto with_number(Type type, const Body& body) {
  switch (type) {
    case Type::f32: return body(float{});
    case Type::f64: return body(double{});
    case Type::c64: return body(std::complex<float>{});
    case Type::c128: return body(Number{});
    default: return body(std::int32_t{});
  }
}

/// element(i, j) times the vector.
template <class Element>
Vector times(std::int64_t rows, const Element& element, const Vector& vector) {
  Vector product(rows);
  for (std::int64_t j = 0; j < std::ssize(vector); ++j) {
    for (std::int64_t i = 0; i < rows; ++i) product[i] += element(i, j) * vector[j];
  }
  return product;
}

double norm_of(const Vector& x) {
  return std::sqrt(std::accumulate(x.begin(), x.end(), 0.0,
                                   [](double sum, Number y) { return sum + std::norm(y); }));
}

double relative_distance(Vector x, const Vector& y, double scale) {
  std::ranges::transform(x, y, x.begin(), std::minus());
  return norm_of(x) / scale;
}

Number random_number(std::mt19937& random) {
  const auto part = [&random] { return static_cast<double>(random()) * 0x1p-31 - 1; };
  return {part(), part()};
}

}  // namespace

Number HostMatrices::get(std::int64_t matrix, std::int64_t i, std::int64_t j) const {
  return with_number(type, [&]<class T>(T value) {
    std::memcpy(&value, &bytes[matrix * step_bytes() + (i + j * ld) * sizeof(T)], sizeof(T));
    return Number(value);
  });
}

void HostMatrices::set(std::int64_t matrix, std::int64_t i, std::int64_t j, Number value) {
  with_number(type, [&]<class T>(T own) {
    if constexpr (std::is_arithmetic_v<T>) {
      own = static_cast<T>(value.real());
    } else {
      own = static_cast<T>(value);
    }
    std::memcpy(&bytes[matrix * step_bytes() + (i + j * ld) * sizeof(T)], &own, sizeof(T));
  });
}

View<void> HostMatrices::view() {
  return View<void>(
             cliffless_strided(static_cast<cliffless_type>(type), bytes.data(), rows, cols, 1, ld))
      .batched(count(), ld * cols);
}

LinalgSamples::LinalgSamples(const LinalgCase& x)
    // A prime, so that a warp's matrices differ.
    : count(std::min<std::int64_t>(x.batch, x.side * std::max(x.side, x.rhs) <= 1 << 14 ? 61 : 3)),
      a(x.type, x.side, x.side, count, x.pad),
      b(x.type, x.side, x.rhs, count, x.pad),
      pivots(Type::bytes4, x.side, 1, count),
      x_(x),
      original_(a) {
  std::mt19937 random(x.side);
  const bool is_hermitian = x.is({cholesky, cholesky_solve, eigh});
  const double spread = 1 / std::sqrt(x.side);
  std::vector<std::int64_t> rows(x.side);
  std::iota(rows.begin(), rows.end(), 0);
  for (std::int64_t m = 0; m < count; ++m) {
    // Noise around a diagonal that LU has to find by swapping rows. The determinant stays in range.
    if (!is_hermitian && x.operation != solve_triangular) std::ranges::shuffle(rows, random);
    for (std::int64_t j = 0; j < x.side; ++j) {
      for (std::int64_t i = 0; i < x.side; ++i) {
        Number value = i == j ? 1 : 0.3 * spread * random_number(random);
        if (i < j && is_hermitian) value = std::conj(original_.get(m, j, i));
        original_.set(m, rows[i], j, i < j && x.operation == solve_triangular ? 0 : value);
      }
    }
    for (std::int64_t i = 0; i < x.side * x.rhs; ++i)
      b.set(m, i % x.side, i / x.side, random_number(random));
  }
  a = original_;
  const Context cpu = Context::cpu();
  if (x.operation == cholesky_solve) linalg::cholesky(cpu, a.view(), a.view());
  if (x.is({lu_solve, lu_inv}))
    linalg::lu_factor(cpu, a.view(), a.view(), View<std::int32_t>(pivots.view().raw()));
}

Verdict LinalgSamples::check(Operation operation, const HostMatrices& result,
                             const HostMatrices& made_pivots, const HostMatrices& reals) const {
  const std::int64_t n = x_.side;
  std::mt19937 random(n);
  Vector z(x_.takes_b() ? x_.rhs : n);
  std::ranges::generate(z, [&random] { return random_number(random); });
  // What the CPU finds in the widest type.
  HostMatrices wide(Type::c128, n, n, count), signs(Type::c128, 1, 1, count),
      logarithms(Type::f64, 1, 1, count);
  if (operation == det || operation == slogdet) {
    for (std::int64_t i = 0; i < count * n * n; ++i)
      wide.set(i / n / n, i % n, i / n % n, original_.get(i / n / n, i % n, i / n % n));
    linalg::slogdet(Context::cpu(), wide.view(), signs.view(), logarithms.view());
  }

  const auto error_of = [&](std::int64_t m) {
    const auto of = [m](const HostMatrices& x) {
      return [&x, m](std::int64_t i, std::int64_t j) { return x.get(m, i, j); };
    };
    const auto given = of(original_), found = of(result);
    const auto lower = [&](std::int64_t i, std::int64_t j) { return i >= j ? found(i, j) : 0; };
    if (operation == det || operation == slogdet) {
      const Number magnitude = operation == det ? 1 : std::exp(reals.get(m, 0, 0));
      return std::abs(
          found(0, 0) * magnitude / signs.get(m, 0, 0) / std::exp(logarithms.get(m, 0, 0)) - 1.0);
    }
    if (operation == cholesky) {
      const Vector half = times(n, [&](auto i, auto j) { return std::conj(lower(j, i)); }, z);
      return relative_distance(times(n, lower, half), times(n, given, z), norm_of(z));
    }
    if (operation == lu_factor) {
      Vector swapped = times(n, given, z);
      for (std::int64_t k = 0; k < n; ++k) {
        const double row = made_pivots.get(m, k, 0).real();
        if (row < 1 || row > n) return HUGE_VAL;
        std::swap(swapped[k], swapped[static_cast<std::size_t>(row) - 1]);
      }
      const Vector half = times(n, [&](auto i, auto j) { return i <= j ? found(i, j) : 0; }, z);
      return relative_distance(
          times(
              n, [&](auto i, auto j) { return i == j ? 1 : lower(i, j); }, half),
          swapped, norm_of(z));
    }
    if (operation == eigh && x_.values_only) {
      double excess = 0;  // of the values' squares over the elements'
      for (std::int64_t i = 0; i < n * n; ++i)
        excess += (i < n ? std::norm(reals.get(m, i, 0)) : 0) - std::norm(given(i % n, i / n));
      return std::abs(excess) / n;
    }
    if (operation == eigh) {
      const Vector half =
          times(n, [&](auto i, auto j) { return reals.get(m, i, 0) * std::conj(found(j, i)); }, z);
      return relative_distance(times(n, found, half), times(n, given, z), norm_of(z));
    }
    const Vector wanted = x_.takes_b() ? times(n, of(b), z) : z;
    return relative_distance(times(n, given, times(n, found, z)), wanted,
                             norm_of(z) * std::sqrt(x_.takes_b() ? n : 1));
  };
  double error = 0;
  for (std::int64_t m = 0; m < result.count(); ++m) {
    const double own = error_of(m);
    error = std::max(error, std::isnan(own) ? HUGE_VAL : own);
  }
  return {error, error <= 30 * (n + 2) * (real_of(x_.type) == Type::f32 ? 0x1p-23 : 0x1p-52)};
}

}  // namespace cliffless::bench
