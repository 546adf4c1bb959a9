// Tests of one algorithm, whatever the planner would choose.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "support/gemm_trial.hpp"

namespace cliffless::test {

/// As under CLIFFLESS_KERNEL=name.
inline Context forced_context(const std::string& name, const CudaOptions& options = {},
                              Stream stream = nullptr) {
  constexpr const char* variable = "CLIFFLESS_KERNEL";
  const char* given = std::getenv(variable);
  const std::string before = given != nullptr ? given : "";
  setenv(variable, name.c_str(), 1);
  Context context = Context::cuda(stream, options);
  setenv(variable, before.c_str(), 1);
  return context;
}

inline Plan plan_of(const GemmTrial& trial, const Context& context) {
  return plan_gemm(context, trial.a.view(), trial.b.view(), trial.c.view(), trial.options());
}

inline bool can_serve(const std::string& name, const GemmCase& x) {
  return plan_of({Device::cuda, x}, forced_context(name)).kernel == name;
}

/// Whether the algorithm serves each case rightly, with its best plan and with any other. On the
/// CPU, whether each is right.
inline testing::AssertionResult all_served_by(const std::string& name, Device device,
                                              const std::vector<GemmCase>& cases) {
  for (const GemmCase& x : cases) {
    GemmTrial trial(device, x);
    if (device == Device::cpu) {
      if (auto result = trial.passes(Context::cpu()); !result) return result;
      continue;
    }
    for (const std::string& forced : {name, name + ":any"}) {
      const Context context = forced_context(forced);
      const Plan plan = plan_of(trial, context);
      trial.c.restore();
      auto result = plan.kernel == name ? trial.passes(context) : testing::AssertionFailure() << x;
      if (!result)
        return result << "\nAsked for " << forced << ", and got " << plan.kernel << ": "
                      << plan.reason;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace cliffless::test
