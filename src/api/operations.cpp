#include "api/dispatch.hpp"
#include "api/gemm_problem.hpp"
#include "api/transpose_problem.hpp"

namespace cliffless::api {
namespace {

auto gemm_reader(const cliffless_view* a, const cliffless_view* b, const cliffless_view* c,
                 const cliffless_gemm_options* options) {
  return [=] {
    return make_gemm_problem(required(a, "a"), required(b, "b"), required(c, "c"),
                             read_sized(options, cliffless_gemm_defaults(), "options"));
  };
}

auto transpose_reader(const cliffless_view* in, const cliffless_view* out,
                      const cliffless_transpose_options* options) {
  return [=] {
    return make_transpose_problem(required(in, "in"), required(out, "out"),
                                  read_sized(options, cliffless_transpose_defaults(), "options"));
  };
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless::api;

cliffless_status cliffless_gemm(const cliffless_context* context, const cliffless_view* a,
                                const cliffless_view* b, const cliffless_view* c,
                                const cliffless_gemm_options* options) {
  return run("gemm", context, gemm_reader(a, b, c, options));
}

cliffless_status cliffless_plan_gemm(const cliffless_context* context, const cliffless_view* a,
                                     const cliffless_view* b, const cliffless_view* c,
                                     const cliffless_gemm_options* options, cliffless_plan* plan) {
  return write_plan(plan, context, gemm_reader(a, b, c, options));
}

cliffless_status cliffless_compare_gemm(const cliffless_context* context, const cliffless_view* a,
                                        const cliffless_view* b, const cliffless_view* c,
                                        const cliffless_gemm_options* options,
                                        cliffless_plan* plan) {
  return guarded([&] {
    const cliffless::Backend& backend = *required(context, "context").backend;
    const auto problem = gemm_reader(a, b, c, options)();
    write_plan(plan, problem ? backend.compare(*problem) : cliffless::Plan{});
  });
}

cliffless_status cliffless_gemv(const cliffless_context* context, const cliffless_view* a,
                                const cliffless_view* x, const cliffless_view* y,
                                const cliffless_gemm_options* options) {
  return run("gemv", context, [=] {
    return make_gemv_problem(required(a, "a"), required(x, "x"), required(y, "y"),
                             read_sized(options, cliffless_gemm_defaults(), "options"));
  });
}

cliffless_status cliffless_transpose(const cliffless_context* context, const cliffless_view* in,
                                     const cliffless_view* out,
                                     const cliffless_transpose_options* options) {
  return run("transpose", context, transpose_reader(in, out, options));
}

cliffless_status cliffless_plan_transpose(const cliffless_context* context,
                                          const cliffless_view* in, const cliffless_view* out,
                                          const cliffless_transpose_options* options,
                                          cliffless_plan* plan) {
  return write_plan(plan, context, transpose_reader(in, out, options));
}
