// Dense matrices for the tests of factorisations, with products in a wider precision.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <limits>
#include <random>
#include <vector>

#include "linalg/place.hpp"

namespace cliffless::test {

using Wide = std::complex<long double>;
using NumberTypes = testing::Types<float, double, std::complex<float>, std::complex<double>>;

template <class T>
using RealOf = decltype(std::abs(T{}));

template <class T>
struct Matrix {
  Matrix(int row_count, int col_count, T value = {})
      : rows(row_count), cols(col_count), elements(std::size_t{1} * rows * cols, value) {}

  /// Element (i, j) is element(i, j). A real type drops the imaginary part.
  template <class Element>
  static Matrix of(int rows, int cols, const Element& element) {
    Matrix x(rows, cols);
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) {
        const Wide value(element(i, j));
        if constexpr (std::is_arithmetic_v<T>) {
          x(i, j) = static_cast<T>(value.real());
        } else {
          x(i, j) = static_cast<T>(value);
        }
      }
    }
    return x;
  }

  template <class Other>
  static Matrix from(const Matrix<Other>& x) {
    return of(x.rows, x.cols, x);
  }

  T& operator()(int i, int j) { return elements[i + j * rows]; }
  T operator()(int i, int j) const { return elements[i + j * rows]; }

  View<T> view() { return col_major(elements.data(), rows, cols); }
  [[nodiscard]] View<const T> view() const { return col_major(elements.data(), rows, cols); }

  bool operator==(const Matrix&) const = default;

  int rows, cols;
  std::vector<T> elements;
};

template <class T>
Matrix<T> identity(int side) {
  return Matrix<T>::of(side, side, [](int i, int j) { return i == j ? 1.0 : 0.0; });
}

template <class T>
Matrix<T> random_matrix(int rows, int cols, std::mt19937& random) {
  std::uniform_real_distribution<double> part(-1, 1);
  return Matrix<T>::of(rows, cols, [&](int, int) { return Wide{part(random), part(random)}; });
}

template <class T>
Matrix<T> transposed(const Matrix<T>& x, bool conjugates = false) {
  return Matrix<T>::of(x.cols, x.rows, [&](int i, int j) {
    return conjugates ? std::conj(Wide(x(j, i))) : Wide(x(j, i));
  });
}

template <class T>
Matrix<T> adjoint(const Matrix<T>& x) {
  return transposed(x, true);
}

template <class T, class U>
Matrix<Wide> operator*(const Matrix<T>& x, const Matrix<U>& y) {
  return Matrix<Wide>::of(x.rows, y.cols, [&](int i, int j) {
    Wide sum = 0;
    for (int k = 0; k < x.cols; ++k) sum += Wide(x(i, k)) * Wide(y(k, j));
    return sum;
  });
}

/// Frobenius's.
template <class T>
long double norm(const Matrix<T>& x) {
  long double sum = 0;
  for (const T element : x.elements) sum += std::norm(Wide(element));
  return std::sqrt(sum);
}

template <class T, class U>
long double distance(const Matrix<T>& x, const Matrix<U>& y) {
  return norm(Matrix<Wide>::of(x.rows, x.cols,
                               [&](int i, int j) { return Wide(x(i, j)) - Wide(y(i, j)); }));
}

template <class T>
bool is_all_nan(const Matrix<T>& x) {
  return std::ranges::all_of(x.elements, [](T element) { return std::isnan(std::real(element)); });
}

/// Well conditioned.
template <class T>
Matrix<T> positive_definite(int side, std::mt19937& random) {
  const Matrix<T> root = random_matrix<T>(side, side, random);
  Matrix<Wide> square = root * adjoint(root);
  for (int i = 0; i < side; ++i) square(i, i) += side;
  return Matrix<T>::from(square);
}

/// Receives one matrix's status.
struct Info {
  linalg::Options with(linalg::Options options = {}) {
    options.info = column(&value, 1);
    return options;
  }

  std::int32_t value = -99;
};

}  // namespace cliffless::test
