#include "linalg/matrix.hpp"
#include "support/errors.hpp"

namespace cliffless::test {
namespace {

class Arguments : public testing::Test {
 protected:
  void expect_refusal(const char* text, const linalg::Input& a, const linalg::Input& b,
                      const linalg::Output& x, const linalg::Options& options = {}) {
    EXPECT_TRUE(is_refused(text, [&] { linalg::solve(cpu_, a, b, x, options); }));
    EXPECT_EQ(x_, Matrix<float>(3, 4, 7));
  }

  const Context cpu_ = Context::cpu();
  const Matrix<float> a_ = identity<float>(3);
  const Matrix<float> b_{3, 4, 1};
  Matrix<float> x_{3, 4, 7};
};

TEST_F(Arguments, WrongShapesAndTypesAreNamed) {
  expect_refusal("a.cols is 4, but must be 3", b_.view(), b_.view(), x_.view());
  expect_refusal("b.rows is 4, but must be 3", a_.view(), b_.view().transposed(), x_.view());
  expect_refusal("x.cols is 4, but must be 3", a_.view(), a_.view(), x_.view());
  expect_refusal("b.type is f64, but must be f32", a_.view(), Matrix<double>(3, 4).view(),
                 x_.view());
  expect_refusal("a.type is f16, but must be f32, f64", Matrix<Half>(3, 3).view(), b_.view(),
                 x_.view());
  expect_refusal("a.rows is 32001, and the limit is 32000",
                 strided(a_.elements.data(), 32001, 32001, 0, 0), b_.view(), x_.view());
  expect_refusal("a.data is null", col_major(static_cast<float*>(nullptr), 3, 3), b_.view(),
                 x_.view());
  expect_refusal("a.batch_count[0] is 2, but x's is 1", a_.view().batched(2, 0), b_.view(),
                 x_.view());
}

TEST_F(Arguments, InfoHasAPlaceForEachMatrix) {
  Info info;
  expect_refusal("x.batch_count[0] is 4, but info's is 1", a_.view(), column(b_.elements.data(), 3),
                 column(x_.elements.data(), 3).batched(4), info.with());
  auto* odd = reinterpret_cast<std::int32_t*>(reinterpret_cast<char*>(&info) + 1);
  expect_refusal("not aligned to 4 bytes", a_.view(), b_.view(), x_.view(),
                 {.info = column(odd, 1)});
}

TEST_F(Arguments, OverlapsAreRefused) {
  float* x = x_.elements.data();
  expect_refusal("overlaps an input", col_major(x, 3, 3), b_.view(), x_.view());
  expect_refusal("overlaps an input", a_.view(), column(x + 1, 3), column(x, 3));
  expect_refusal("overlaps an input", a_.view(), column(x, 3), column(x, 3).batched(2));
  expect_refusal("overlaps itself", a_.view(), b_.view(), x_.view().batched(2, 0));
  expect_refusal("overlaps", a_.view(), b_.view(), x_.view(),
                 {.info = column(reinterpret_cast<std::int32_t*>(x + 5), 1)});
}

TEST_F(Arguments, AnOptionOfAnotherOperationIsRefused) {
  expect_refusal("options.upper is 1, but this operation has no such option", a_.view(), b_.view(),
                 x_.view(), {.upper = true});
  expect_refusal("options.system is 2", a_.view(), b_.view(), x_.view(),
                 {.system = linalg::System::adjoint});
}

TEST_F(Arguments, TheCAbiTakesNullOptionsButNoNullView) {
  const cliffless_view a = a_.view().raw(), b = b_.view().raw(), x = x_.view().raw();
  EXPECT_EQ(cliffless_solve(cpu_.raw(), &a, nullptr, &x, nullptr), CLIFFLESS_INVALID_ARGUMENT);
  EXPECT_STREQ(cliffless_last_error(), "b is null");
  EXPECT_EQ(cliffless_solve(cpu_.raw(), &a, &b, &x, nullptr), CLIFFLESS_OK);
  EXPECT_EQ(x_, b_);
}

TEST_F(Arguments, EmptySizesSucceed) {
  linalg::solve(cpu_, a_.view().batched(0), b_.view(), x_.view().batched(0));
  EXPECT_EQ(x_, Matrix<float>(3, 4, 7));

  Matrix<float> no_columns(3, 0), nothing(0, 0), no_rows(0, 1);
  Info info;
  linalg::solve(cpu_, Matrix<float>(3, 3).view(), no_columns.view(), no_columns.view(),
                info.with());
  EXPECT_EQ(info.value, 1);
  linalg::eigh(cpu_, nothing.view(), no_rows.view(), nothing.view(), info.with());
  EXPECT_EQ(info.value, 0);
  const auto endless = col_major(no_rows.elements.data(), 0, 1L << 50);
  linalg::solve(cpu_, nothing.view(), endless, endless);
  linalg::det(cpu_, nothing.view(), column(x_.elements.data(), 1));
  EXPECT_EQ(x_(0, 0), 1);
}

TEST_F(Arguments, EachFunctionIsItsOperation) {
  const auto a = Matrix<float>::of(2, 2, [](int i, int j) { return i == j ? 4.0 : 0.0; });
  Matrix<float> b(2, 1, 8), square(2, 2), x(2, 1), sign(1, 1), logarithm(1, 1);
  Matrix<int> pivots(2, 1);
  linalg::cholesky(cpu_, a.view(), square.view());
  linalg::cholesky_solve(cpu_, square.view(), b.view(), x.view());
  EXPECT_EQ(x, Matrix<float>(2, 1, 2));
  linalg::solve_triangular(cpu_, square.view(), b.view(), x.view());
  EXPECT_EQ(x, Matrix<float>(2, 1, 4));
  linalg::lu_factor(cpu_, a.view(), square.view(), pivots.view());
  linalg::lu_solve(cpu_, square.view(), pivots.view(), b.view(), x.view());
  EXPECT_EQ(x, Matrix<float>(2, 1, 2));
  linalg::lu_inv(cpu_, square.view(), pivots.view(), square.view());
  EXPECT_EQ(square(1, 1), 0.25);
  linalg::inv(cpu_, square.view(), square.view());
  EXPECT_EQ(square, a);
  linalg::slogdet(cpu_, a.view(), sign.view(), logarithm.view());
  EXPECT_FLOAT_EQ(sign(0, 0) * std::exp(logarithm(0, 0)), 16);
  linalg::eigh(cpu_, a.view(), x.view());
  EXPECT_EQ(x, Matrix<float>(2, 1, 4));
  EXPECT_EQ(linalg::plan(
                cpu_, {.operation = linalg::Operation::inv, .a = a.view(), .result = square.view()})
                .kernel,
            "cpu-loops");
}

}  // namespace
}  // namespace cliffless::test
