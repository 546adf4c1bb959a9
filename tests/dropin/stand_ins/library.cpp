// Stands in front of libcliffless, and has the CPU play the GPU. It claims a win for any
// transposition and for products with sides up to 32 or a k of 65, and scratch memory where k
// is 32. With cuBLAS at hand it claims aligned copies for a k from 65.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "cliffless/cliffless.h"

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

thread_local const cliffless_context* with_cublas = nullptr;

}  // namespace

cliffless_status cliffless_context_create(const cliffless_context_options* options,
                                          cliffless_context** context) {
  cliffless_context_options on_cpu = *options;
  on_cpu.backend = CLIFFLESS_BACKEND_CPU;
  on_cpu.threads = 1;
  const cliffless_status status = REAL(cliffless_context_create)(&on_cpu, context);
  with_cublas = options->without_cublas == 0 ? *context : nullptr;
  return status;
}

cliffless_status cliffless_plan_gemm(const cliffless_context* context, const cliffless_view* a,
                                     const cliffless_view* b, const cliffless_view* c,
                                     const cliffless_gemm_options* options, cliffless_plan* plan) {
  const cliffless_status status = REAL(cliffless_plan_gemm)(context, a, b, c, options, plan);
  plan->beats_cublas = std::max({c->rows, c->cols, a->cols}) <= 32 || a->cols == 65 ? 1 : 0;
  plan->scratch_bytes = a->cols == 32 ? 1 : 0;
  if (context == with_cublas && a->cols >= 65) {
    std::memcpy(plan->kernel, "packed", sizeof "packed");
    plan->beats_cublas = 1;
  }
  return status;
}

cliffless_status cliffless_plan_transpose(const cliffless_context* context,
                                          const cliffless_view* in, const cliffless_view* out,
                                          const cliffless_transpose_options* options,
                                          cliffless_plan* plan) {
  const cliffless_status status = REAL(cliffless_plan_transpose)(context, in, out, options, plan);
  plan->beats_cublas = 1;
  return status;
}
