// A matrix gives the same result in any layout and batch as it does alone, and nothing else is
// written.
#include <algorithm>
#include <numeric>

#include "linalg/matrix.hpp"
#include "support/buffer.hpp"
#include "support/random.hpp"
#include "support/settings.hpp"

namespace cliffless::test {
namespace {

using linalg::Operation;
using Counts = std::array<std::int64_t, 2>;

/// A batch of matrices at the place, in a random layout and amid guard bytes.
template <class T>
class Laid {
 public:
  /// Matrix i is samples[i % samples.size()].
  Laid(Random& random, const std::vector<Matrix<T>>& samples, Counts counts, bool is_shared = false)
      : rows_(samples[0].rows), cols_(samples[0].cols) {
    const bool is_plain = random.chance(0.4), by_rows = random.chance(0.5);
    const auto gap = [&](double chance) {
      return !is_plain && random.chance(chance) ? random.uniform(1, 3) : 0;
    };
    const std::int64_t step = 1 + gap(0.2), pitch = (by_rows ? cols_ : rows_) * step + gap(0.5);
    const std::int64_t size = pitch * (by_rows ? rows_ : cols_) + gap(0.3);
    row_stride_ = (by_rows ? pitch : step) * (gap(0.1) > 0 ? -1 : 1);
    col_stride_ = (by_rows ? step : pitch) * (gap(0.1) > 0 ? -1 : 1);
    is_conjugated_ = is_complex(type_of<T>) && random.chance(0.3);
    const std::int64_t corner = gap(0.5) + (rows_ - 1) * std::max<std::int64_t>(-row_stride_, 0) +
                                (cols_ - 1) * std::max<std::int64_t>(-col_stride_, 0);
    const Counts strides = is_shared ? Counts{} : Counts{size, size * counts[0] + gap(0.5)};
    for (std::int64_t i = 0; i < counts[0] * counts[1]; ++i)
      origins_.push_back(corner + i % counts[0] * strides[0] + i / counts[0] * strides[1]);
    image_.assign(origins_.back() - corner + size + 3, guard);
    const bool is_indirect = random.chance(0.3);
    if (is_indirect && random.chance(0.5)) random.shuffle(origins_);
    for (std::size_t i = 0; i < origins_.size(); ++i) {
      for_each_element(i, [&](T& element, int row, int col) {
        element = seen(samples[is_shared ? 0 : i % samples.size()](row, col));
      });
    }
    buffer_ = Buffer(place().memory, std::as_bytes(std::span(image_)));

    View<T> view = strided(buffer_.data<T>() + corner, rows_, cols_, row_stride_, col_stride_)
                       .batched(counts[0], strides[0])
                       .batched(counts[1], strides[1]);
    if (is_indirect) {
      std::vector<T*> pointers;
      pointers.reserve(origins_.size());
      for (const std::int64_t origin : origins_) pointers.push_back(buffer_.data<T>() + origin);
      pointers_ = Buffer(place().memory, std::as_bytes(std::span(pointers)));
      view = strided(indirect(pointers_.data<T*>()), rows_, cols_, row_stride_, col_stride_)
                 .batched(counts[0])
                 .batched(counts[1]);
    }
    view_ = (is_conjugated_ ? view.conjugated() : view).raw();
  }

  [[nodiscard]] View<T> view() const { return View<T>(view_); }

  void expect(const std::vector<Matrix<T>>& samples) {
    buffer_.read(std::as_writable_bytes(std::span(image_)));
    const double tolerance =
        std::is_integral_v<T> ? 0 : 1e3 * std::numeric_limits<RealOf<T>>::epsilon();
    std::vector<double> limits;
    limits.reserve(samples.size());
    for (const Matrix<T>& sample : samples) limits.push_back(tolerance * norm(sample));
    for (std::size_t i = 0; i < origins_.size(); ++i) {
      int wrong = 0;
      for_each_element(i, [&](T& element, int row, int col) {
        const T found = seen(std::exchange(element, guard)),
                wanted = samples[i % samples.size()](row, col);
        const bool are_nan = std::isnan(std::real(found)) && std::isnan(std::real(wanted));
        wrong += int{!are_nan && found != wanted &&
                     !(std::abs(found - wanted) <= limits[i % samples.size()])};
      });
      ASSERT_EQ(wrong, 0) << "in matrix " << i << " with strides " << row_stride_ << ", "
                          << col_stride_;
    }
    EXPECT_EQ(std::ranges::count(image_, guard), std::ssize(image_)) << "a guard was written";
  }

 private:
  static constexpr T guard = T(-12345);

  [[nodiscard]] T seen(T element) const {
    if constexpr (is_complex(type_of<T>)) return is_conjugated_ ? std::conj(element) : element;
    return element;
  }

  template <class Visit>
  void for_each_element(std::size_t matrix, const Visit& visit) {
    for (int col = 0; col < cols_; ++col) {
      for (int row = 0; row < rows_; ++row)
        visit(image_[origins_[matrix] + row * row_stride_ + col * col_stride_], row, col);
    }
  }

  int rows_, cols_;
  std::int64_t row_stride_, col_stride_;
  bool is_conjugated_;
  std::vector<std::int64_t> origins_;
  std::vector<T> image_;
  Buffer buffer_, pointers_;
  cliffless_view view_;
};

bool is_among(Operation operation, std::initializer_list<Operation> some) {
  return std::ranges::count(some, operation) > 0;
}

template <class T>
class Case {
 public:
  explicit Case(Random& random) : random_(random), engine_(random.bits()) {
    using enum Operation;
    options_.upper = is_among(operation_, {cholesky, cholesky_solve, solve_triangular, eigh}) &&
                     random.chance(0.5);
    options_.system = linalg::System(operation_ == lu_solve ? random.uniform(0, 2) : 0);
    if (operation_ == solve_triangular) {
      options_.unit_diagonal = random.chance(0.3);
      options_.right_side = random.chance(0.5);
      options_.alpha = random.pick({1.0, 1.0, -2.5, 0.0});
    }
    // One of the samples is singular.
    for (int i = 0; i < 5; ++i) add_sample(i == 3);
  }

  void check() {
    const auto name = testing::Message() << name_of(operation_) << " of side " << n_ << " with "
                                         << columns_ << " columns";
    const std::int64_t most =
        std::clamp<std::int64_t>(std::int64_t{place().longest_batch} * 60 / (n_ * (n_ + columns_)),
                                 2, place().longest_batch);
    const Counts counts{random_.log_uniform(1, most), random_.chance(0.3) ? 2 : 1};
    SCOPED_TRACE(testing::Message() << name << ", batch " << counts[0] << " by " << counts[1]);
    const bool is_in_place = !is_determinant_ && random_.chance(0.3);
    Laid<T> a(random_, a_, counts), b(random_, b_, counts, !is_in_place && random_.chance(0.2));
    Laid<T> apart(random_, blank(result_), counts);
    Laid<int> pivots(random_, operation_ == Operation::lu_factor ? blank(pivots_) : pivots_,
                     counts);
    Laid<int> info(random_, blank(info_), counts);
    Laid<RealOf<T>> reals(random_, blank(reals_), counts);
    Laid<T>& input = has_b_ ? b : a;
    Laid<T>& result = is_in_place ? input : apart;
    place().run({operation_, a.view(), b.view(), pivots.view(), result.view(), reals.view()},
                with_info(info.view()));
    result.expect(result_);
    pivots.expect(pivots_);
    info.expect(info_);
    reals.expect(reals_);
  }

 private:
  template <class Element>
  static std::vector<Matrix<Element>> blank(const std::vector<Matrix<Element>>& like) {
    return {Matrix<Element>(like[0].rows, like[0].cols, 7)};
  }

  [[nodiscard]] linalg::Options with_info(View<int> info) const {
    linalg::Options options = options_;
    if (!is_determinant_) options.info = info;
    return options;
  }

  /// Well conditioned, with eigenvalues apart and no doubt about a pivot.
  Matrix<T> draw_a(bool is_singular) {
    const Matrix<T> noise = random_matrix<T>(n_, n_, engine_);
    std::vector<int> rows(n_);
    std::iota(rows.begin(), rows.end(), 0);
    using enum Operation;
    if (is_among(operation_, {lu_factor, solve, inv, det, slogdet})) random_.shuffle(rows);
    return Matrix<T>::of(n_, n_, [&](int i, int j) {
      if (is_singular && (rows[i] == n_ / 2 || j == n_ / 2)) return Wide(0);
      return rows[i] == j ? Wide(0.7 + 0.7 * j / n_) : Wide(noise(i, j)) * Wide(0.1 / n_);
    });
  }

  void add_sample(bool is_singular) {
    const int rows = has_b_ && options_.right_side ? columns_ : n_;
    const int cols = has_b_ && !options_.right_side ? columns_ : n_;
    a_.push_back(draw_a(is_singular));
    b_.push_back(b_.empty() ? random_matrix<T>(rows, cols, engine_) : b_[0]);
    pivots_.push_back(
        Matrix<int>::of(n_, 1, [&](int i, int) { return random_.uniform(i + 1, n_); }));
    result_.emplace_back(is_determinant_ ? 1 : rows, is_determinant_ ? 1 : cols, 7);
    reals_.emplace_back(is_determinant_ ? 1 : n_, 1, 7);
    info_.emplace_back(1, 1, 7);
    run({operation_, a_.back().view(), b_.back().view(), pivots_.back().view(),
         result_.back().view(), reals_.back().view()},
        with_info(info_.back().view()));
  }

  Random& random_;
  std::mt19937 engine_;
  const Operation operation_ = Operation(random_.bits() % linalg::operation_names.size());
  const int n_ = static_cast<int>(random_.log_uniform(1, place().sides.back() + 30));
  const int columns_ = static_cast<int>(random_.chance(0.3) ? 1 : random_.log_uniform(1, 150));
  const bool has_b_ = is_among(operation_, {Operation::cholesky_solve, Operation::lu_solve,
                                            Operation::solve_triangular, Operation::solve});
  const bool is_determinant_ = is_among(operation_, {Operation::det, Operation::slogdet});
  linalg::Options options_;
  std::vector<Matrix<T>> a_, b_, result_;
  std::vector<Matrix<int>> pivots_, info_;
  std::vector<Matrix<RealOf<T>>> reals_;
};

template <class T>
class RandomLayouts : public PlaceTest {};

TYPED_TEST_SUITE(RandomLayouts, NumberTypes);

TYPED_TEST(RandomLayouts, GiveWhatEachMatrixGivesAlone) {
  Random random(test_seed() * 100 + static_cast<int>(type_of<TypeParam>));
  for (std::int64_t i = 0; i < case_count(place().random_cases / 4) && !this->HasFailure(); ++i)
    Case<TypeParam>(random).check();
}

}  // namespace
}  // namespace cliffless::test
