#include "support/gemm_reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <limits>
#include <sstream>
#include <vector>

namespace cliffless::test {
namespace {

/// The largest relative error of rounding to the type.
double unit_roundoff(Type type) {
  switch (type) {
    case Type::f32: return 0x1p-24;
    case Type::f16: return 0x1p-11;
    case Type::bf16: return 0x1p-8;
    default: return 0x1p-53;
  }
}

/// The error of k additions in any order, two scalings and the rounding of the result. `magnitude`
/// is |alpha|·|a|·|b| + |beta|·|c|. Tensor cores truncate, which doubles an addition's error.
double tolerance(const GemmCase& gemm_case, double magnitude, double expected) {
  const double addition = 2 * unit_roundoff(gemm_case.type == Type::f64 ? Type::f64 : Type::f32);
  const double underflow = gemm_case.type == Type::f16 ? 0x1p-25 : 0;
  return static_cast<double>(gemm_case.k + 3) * addition * magnitude +
         unit_roundoff(gemm_case.type) * std::abs(expected) + underflow;
}

/// Some columns of one matrix: a thread's share of the work.
struct Strip {
  std::int64_t matrix;
  std::int64_t begin;
  std::int64_t end;
};

struct Errors {
  std::int64_t count = 0;
  std::int64_t first_matrix = std::numeric_limits<std::int64_t>::max();
  std::string first;
};

/// Checks one strip after another, summing in Wide.
template <class Wide>
class Checker {
 public:
  Checker(const GemmCase& gemm_case, const Operand& a, const Operand& b, const Operand& c)
      : case_(gemm_case),
        a_(a),
        b_(b),
        c_(c),
        k_(gemm_case.alpha.value == 0 ? 0 : gemm_case.k),
        a_matrix_(gemm_case.m * k_),
        sums_(gemm_case.m),
        magnitudes_(gemm_case.m) {}

  void check(const Strip& strip, const Elements& result, Errors& errors) {
    const std::int64_t matrix = strip.matrix;
    for (std::int64_t l = 0; l < k_; ++l) {
      for (std::int64_t i = 0; i < case_.m; ++i) {
        a_matrix_[i + l * case_.m] = a_.image()[a_.index(matrix, i, l)];
      }
    }
    for (std::int64_t j = strip.begin; j < strip.end; ++j) {
      multiply_column(matrix, j);
      for (std::int64_t i = 0; i < case_.m; ++i) check_element(matrix, i, j, result, errors);
    }
  }

 private:
  void multiply_column(std::int64_t matrix, std::int64_t j) {
    std::ranges::fill(sums_, 0);
    std::ranges::fill(magnitudes_, 0);
    for (std::int64_t l = 0; l < k_; ++l) {
      const double factor = b_.image()[b_.index(matrix, l, j)];
      const double* column = a_matrix_.data() + l * case_.m;
      for (std::int64_t i = 0; i < case_.m; ++i) sums_[i] += static_cast<Wide>(column[i]) * factor;
      if (case_.values != Values::real) continue;
      for (std::int64_t i = 0; i < case_.m; ++i) magnitudes_[i] += std::abs(column[i] * factor);
    }
  }

  void check_element(std::int64_t matrix, std::int64_t i, std::int64_t j, const Elements& result,
                     Errors& errors) const {
    const std::int64_t at = c_.index(matrix, i, j);
    const Wide kept =
        case_.beta.value == 0 ? 0 : static_cast<Wide>(case_.beta.value) * c_.image()[at];
    Wide expected = k_ == 0 ? kept : case_.alpha.value * sums_[i] + kept;
    double allowed = 0;
    if (case_.values == Values::real) {
      const Wide magnitude = std::abs(case_.alpha.value) * magnitudes_[i] + std::abs(kept);
      allowed = tolerance(case_, static_cast<double>(magnitude), static_cast<double>(expected));
    } else {
      expected = rounded_to(case_.type, static_cast<double>(expected));
    }
    const double found = result[at];
    if (found == expected || std::abs(found - expected) <= allowed) return;
    if (std::isnan(found) && std::isnan(expected)) return;
    if (errors.count++ > 0) return;
    std::ostringstream text;
    text << std::setprecision(17) << "c(" << i << ", " << j << ") of matrix " << matrix << " is "
         << found << ", not " << expected << " ± " << allowed;
    errors.first_matrix = matrix;
    errors.first = text.str();
  }

  const GemmCase& case_;
  const Operand& a_;
  const Operand& b_;
  const Operand& c_;
  std::int64_t k_;
  std::vector<double> a_matrix_;
  std::vector<Wide> sums_;
  std::vector<double> magnitudes_;
};

/// Gives a strip of `result` its bits from before the call, so that what still differs is stray.
void undo(const Operand& c, const Strip& strip, Elements& result) {
  const View<void> view = c.view();
  const int size = size_of(view.type());
  for (std::int64_t j = strip.begin; j < strip.end; ++j) {
    for (std::int64_t i = 0; i < view.rows(); ++i) {
      const std::int64_t at = c.index(strip.matrix, i, j) * size;
      for (int half = 0; half < size; half += 2) {
        std::memcpy(&result.bytes()[at + half], &c.image().bytes()[at + half], 2);
      }
    }
  }
}

template <class Wide>
Errors check_and_undo(const GemmCase& gemm_case, const Operand& a, const Operand& b,
                      const Operand& c, Elements& result) {
  const std::int64_t width = c.matrices() < 16 ? std::max<std::int64_t>(gemm_case.n / 16, 16) : 64;
  const std::int64_t strips_each = (gemm_case.n + width - 1) / width;
  Errors all;
#pragma omp parallel if (c.matrices() * strips_each > 1)
  {
    Checker<Wide> checker(gemm_case, a, b, c);
    Errors mine;
#pragma omp for schedule(static) nowait
    for (std::int64_t index = 0; index < c.matrices() * strips_each; ++index) {
      const std::int64_t begin = index % strips_each * width;
      const Strip strip = {index / strips_each, begin, std::min(begin + width, gemm_case.n)};
      checker.check(strip, result, mine);
      undo(c, strip, result);
    }
#pragma omp critical
    {
      const std::int64_t count = all.count + mine.count;
      if (mine.first_matrix < all.first_matrix) all = mine;
      all.count = count;
    }
  }
  return all;
}

}  // namespace

std::string find_errors(const GemmCase& gemm_case, const Operand& a, const Operand& b,
                        const Operand& c, Elements result) {
  const bool double_is_too_narrow = gemm_case.type == Type::f64 && gemm_case.values == Values::real;
  const Errors errors = double_is_too_narrow
                            ? check_and_undo<long double>(gemm_case, a, b, c, result)
                            : check_and_undo<double>(gemm_case, a, b, c, result);
  std::ostringstream text;
  if (errors.count > 0) {
    text << errors.count << " of " << gemm_case.m * gemm_case.n * c.matrices()
         << " elements are wrong. The first: " << errors.first << '\n';
  }
  if (const std::int64_t at = result.first_difference(c.image()); at >= 0) {
    text << "Memory outside the view was written, first at element "
         << at - (c.matrices() > 0 ? c.index(0, 0, 0) : 0) << " from c(0, 0) of matrix 0\n";
  }
  return text.str();
}

}  // namespace cliffless::test
