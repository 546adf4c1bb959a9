#include "cliffless/linalg.h"

#include "api/dispatch.hpp"
#include "api/linalg_problem.hpp"

namespace {

using namespace cliffless::api;

auto read_problem(const cliffless_linalg_call* call, const cliffless_linalg_options* options) {
  return [=] {
    return make_linalg_problem(required(call, "call"),
                               read_sized(options, cliffless_linalg_defaults(), "options"));
  };
}

cliffless_status run_call(const cliffless_context* context, const cliffless_linalg_call& call,
                          const cliffless_linalg_options* options) {
  return cliffless_linalg(context, &call, options);
}

}  // namespace

cliffless_status cliffless_linalg(const cliffless_context* context,
                                  const cliffless_linalg_call* call,
                                  const cliffless_linalg_options* options) {
  return run("linalg", context, read_problem(call, options));
}

cliffless_status cliffless_plan_linalg(const cliffless_context* context,
                                       const cliffless_linalg_call* call,
                                       const cliffless_linalg_options* options,
                                       cliffless_plan* plan) {
  return write_plan(plan, context, read_problem(call, options));
}

cliffless_status cliffless_cholesky(const cliffless_context* context, const cliffless_view* a,
                                    const cliffless_view* factor,
                                    const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_CHOLESKY, a, nullptr, nullptr, factor, nullptr}, options);
}

cliffless_status cliffless_cholesky_solve(const cliffless_context* context,
                                          const cliffless_view* factor, const cliffless_view* b,
                                          const cliffless_view* x,
                                          const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_CHOLESKY_SOLVE, factor, b, nullptr, x, nullptr}, options);
}

cliffless_status cliffless_lu_factor(const cliffless_context* context, const cliffless_view* a,
                                     const cliffless_view* lu, const cliffless_view* pivots,
                                     const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_LU_FACTOR, a, nullptr, pivots, lu, nullptr}, options);
}

cliffless_status cliffless_lu_solve(const cliffless_context* context, const cliffless_view* lu,
                                    const cliffless_view* pivots, const cliffless_view* b,
                                    const cliffless_view* x,
                                    const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_LU_SOLVE, lu, b, pivots, x, nullptr}, options);
}

cliffless_status cliffless_lu_inv(const cliffless_context* context, const cliffless_view* lu,
                                  const cliffless_view* pivots, const cliffless_view* inverse,
                                  const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_LU_INV, lu, nullptr, pivots, inverse, nullptr}, options);
}

cliffless_status cliffless_solve_triangular(const cliffless_context* context,
                                            const cliffless_view* a, const cliffless_view* b,
                                            const cliffless_view* x,
                                            const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_SOLVE_TRIANGULAR, a, b, nullptr, x, nullptr}, options);
}

cliffless_status cliffless_solve(const cliffless_context* context, const cliffless_view* a,
                                 const cliffless_view* b, const cliffless_view* x,
                                 const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_SOLVE, a, b, nullptr, x, nullptr}, options);
}

cliffless_status cliffless_inv(const cliffless_context* context, const cliffless_view* a,
                               const cliffless_view* inverse,
                               const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_INV, a, nullptr, nullptr, inverse, nullptr}, options);
}

cliffless_status cliffless_det(const cliffless_context* context, const cliffless_view* a,
                               const cliffless_view* determinant,
                               const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_DET, a, nullptr, nullptr, determinant, nullptr}, options);
}

cliffless_status cliffless_slogdet(const cliffless_context* context, const cliffless_view* a,
                                   const cliffless_view* sign, const cliffless_view* logarithm,
                                   const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_SLOGDET, a, nullptr, nullptr, sign, logarithm}, options);
}

cliffless_status cliffless_eigh(const cliffless_context* context, const cliffless_view* a,
                                const cliffless_view* values, const cliffless_view* vectors,
                                const cliffless_linalg_options* options) {
  return run_call(context, {CLIFFLESS_EIGH, a, nullptr, nullptr, vectors, values}, options);
}
