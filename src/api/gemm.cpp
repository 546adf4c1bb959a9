#include <cstdio>
#include <optional>

#include "api/boundary.hpp"
#include "api/context.hpp"
#include "api/gemm_problem.hpp"
#include "support/environment.hpp"

namespace cliffless::api {
namespace {

std::optional<GemmProblem> read_problem(const cliffless_view* a, const cliffless_view* b,
                                        const cliffless_view* c,
                                        const cliffless_gemm_options* options) {
  return make_gemm_problem(required(a, "a"), required(b, "b"), required(c, "c"),
                           read_sized(options, cliffless_gemm_defaults(), "options"));
}

Plan plan_of(const Backend& backend, const std::optional<GemmProblem>& problem) {
  return problem ? backend.plan(*problem) : Plan{"none", "the call changes nothing"};
}

void log(const Backend& backend, const std::optional<GemmProblem>& problem) {
  static const bool enabled = environment_flag("CLIFFLESS_LOG");
  if (!enabled) return;
  const Plan plan = plan_of(backend, problem);
  std::fprintf(stderr, "cliffless: gemm %s -> %s: %s\n",
               problem ? describe(*problem).c_str() : "(empty)", plan.kernel.c_str(),
               plan.reason.c_str());
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless::api;

cliffless_status cliffless_gemm(const cliffless_context* context, const cliffless_view* a,
                                const cliffless_view* b, const cliffless_view* c,
                                const cliffless_gemm_options* options) {
  return guarded([&] {
    const cliffless::Backend& backend = *required(context, "context").backend;
    const auto problem = read_problem(a, b, c, options);
    log(backend, problem);
    if (problem) backend.gemm(*problem);
  });
}

cliffless_status cliffless_plan_gemm(const cliffless_context* context, const cliffless_view* a,
                                     const cliffless_view* b, const cliffless_view* c,
                                     const cliffless_gemm_options* options, cliffless_plan* plan) {
  return guarded([&] {
    const cliffless::Backend& backend = *required(context, "context").backend;
    const cliffless::Plan found = plan_of(backend, read_problem(a, b, c, options));
    cliffless_plan result{};
    found.kernel.copy(result.kernel, sizeof result.kernel - 1);
    found.reason.copy(result.reason, sizeof result.reason - 1);
    write_sized(plan, result, "plan");
  });
}
