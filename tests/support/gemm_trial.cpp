#include "support/gemm_trial.hpp"

#include <exception>
#include <sstream>

#include "support/gemm_reference.hpp"

namespace cliffless::test {

GemmTrial::GemmTrial(Device device, const GemmCase& gemm_case)
    : a(device, gemm_case, Role::a),
      b(device, gemm_case, Role::b),
      c(device, gemm_case, Role::c),
      device_(device),
      case_(gemm_case) {
  set_coefficients(gemm_case.alpha.value, gemm_case.beta.value);
}

void GemmTrial::set_coefficients(double alpha, double beta) {
  Elements both(case_.type == Type::f64 ? Type::f64 : Type::f32, 2);
  both.set(0, alpha);
  both.set(1, beta);
  case_.alpha.value = both[0];
  case_.beta.value = both[1];
  if (!case_.alpha.on_device && !case_.beta.on_device) return;
  if (coefficients_.data() == nullptr) coefficients_ = Buffer(device_, std::ssize(both.bytes()));
  coefficients_.write(both.bytes());
}

GemmOptions GemmTrial::options() const {
  const auto scalar = [this](const Coefficient& coefficient, int index) -> Scalar {
    if (!coefficient.on_device) return coefficient.value;
    if (case_.type == Type::f64) return on_device(coefficients_.data<double>() + index);
    return on_device(coefficients_.data<float>() + index);
  };
  return {
      .alpha = scalar(case_.alpha, 0), .beta = scalar(case_.beta, 1), .precision = case_.precision};
}

testing::AssertionResult GemmTrial::is_right() const {
  const std::string errors = find_errors(case_, a, b, c, c.download());
  if (errors.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << errors << describe();
}

testing::AssertionResult GemmTrial::is_untouched() const {
  if (c.download().first_difference(c.image()) < 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "c was written\n" << describe();
}

testing::AssertionResult GemmTrial::passes(const Context& context) const {
  try {
    run(context);
    return is_right();
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "Thrown: " << error.what() << '\n' << describe();
  }
}

std::string GemmTrial::describe() const {
  std::ostringstream text;
  text << case_ << "\na: " << a.describe() << "\nb: " << b.describe() << "\nc: " << c.describe();
  try {
    const Plan plan = plan_gemm(context_for(device_), a.view(), b.view(), c.view(), options());
    text << "\nplan: " << plan.kernel << ": " << plan.reason;
  } catch (const Error& error) {
    text << "\nno plan: " << error.what();
  }
  return text.str();
}

testing::AssertionResult conforms(Device device, const GemmCase& gemm_case) {
  return GemmTrial(device, gemm_case).passes(context_for(device));
}

}  // namespace cliffless::test
