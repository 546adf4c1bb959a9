// Random matrices, and a check of their product that costs no more than reading them.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <random>
#include <vector>

/// In [-1, 1), and different from call to call.
inline std::vector<float> random_floats(std::size_t count) {
  static std::minstd_rand engine;
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> numbers(count);
  for (float& number : numbers) number = uniform(engine);
  return numbers;
}

/// The transposes of n×n matrices that follow each other.
inline std::vector<float> transposes(const std::vector<float>& matrices, std::size_t n) {
  std::vector<float> result(matrices.size());
  for (std::size_t first = 0; first < matrices.size(); first += n * n) {
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) result[first + i * n + j] = matrices[first + j * n + i];
    }
  }
  return result;
}

/// Freivalds's check of c = a·b: for a random x, it compares c·x with a·(b·x), in double precision.
/// The matrices are column-major, a is n×n, and in a batch they follow each other.
class ProductCheck {
 public:
  ProductCheck(const std::vector<float>& a, const std::vector<float>& b, std::size_t n) : n_(n) {
    const std::size_t count = a.size() / (n * n);
    // Far from zero, so that every column counts.
    for (const float number : random_floats(b.size() / n)) x_.push_back(2 + number);
    columns_ = x_.size() / count;
    expected_ = times(a, n, times(b, columns_, x_));
  }

  /// An estimate of |c - a·b| / |a·b| in the Frobenius norm, to which every element of c adds.
  [[nodiscard]] double error(const std::vector<float>& c) const {
    const std::vector<double> found = times(c, columns_, x_);
    double difference = 0;
    double size = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      difference += (found[i] - expected_[i]) * (found[i] - expected_[i]);
      size += expected_[i] * expected_[i];
    }
    return std::sqrt(difference / size);
  }

  /// Roundings add up as a random walk does, with the square root of their number.
  [[nodiscard]] double tolerance() const {
    return 2 * std::numeric_limits<float>::epsilon() * std::sqrt(n_);
  }

  [[nodiscard]] bool accepts(const std::vector<float>& c) const { return error(c) < tolerance(); }

 private:
  /// Each matrix of a batch times its own vector.
  [[nodiscard]] std::vector<double> times(const std::vector<float>& matrices, std::size_t columns,
                                          const std::vector<double>& vectors) const {
    std::vector<double> products(vectors.size() / columns * n_);
    for (std::size_t column = 0; column < vectors.size(); ++column) {
      double* product = &products[column / columns * n_];
      for (std::size_t row = 0; row < n_; ++row)
        product[row] += matrices[column * n_ + row] * vectors[column];
    }
    return products;
  }

  std::size_t n_;
  std::size_t columns_ = 0;
  std::vector<double> x_;
  std::vector<double> expected_;
};
