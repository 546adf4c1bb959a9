/* The library as a C program uses it. */
#ifndef CLIFFLESS_TESTS_C_CALLER_H
#define CLIFFLESS_TESTS_C_CALLER_H

#include "cliffless/cliffless.h"

#ifdef __cplusplus
extern "C" {
#endif

/* c = 2·a·bᵀ + c for `count` dense, column-major matrices of side `n`. */
cliffless_status multiply_in_c(cliffless_backend backend, const void* a, const void* b, void* c,
                               int64_t n, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
