/* Measuring a GPU, so that kernels are chosen by what they take on it. docs/tuning.md explains. */
#ifndef CLIFFLESS_TUNE_H
#define CLIFFLESS_TUNE_H

#include "cliffless/cliffless.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cliffless_profile_info {
  size_t size;
  char card[320];     /* the kind of card; a profile is for one kind */
  char path[1024];    /* where the user's profile is or would be; empty if there is to be none */
  char summary[2560]; /* which profile the context uses, and why, in sentences */
  int64_t is_tuned;   /* 1 if that was fitted on this kind of card */
} cliffless_profile_info;

/* Fills `info`, whose size is set. */
CLIFFLESS_API cliffless_status cliffless_describe_profile(const cliffless_context* context,
                                                          cliffless_profile_info* info);

/* A call of cliffless_gemm. Its addresses count only for their alignment: nothing is read or
 * written there. */
typedef struct cliffless_call {
  cliffless_view a, b, c;
  const cliffless_gemm_options* options; /* may be NULL */
} cliffless_call;

typedef struct cliffless_tune_options {
  size_t size;
  double seconds; /* the most to take; 0 is 170 */
  /* Calls to measure, the most important first. With none, the card's models are fitted. */
  const cliffless_call* calls;
  size_t call_count;
  void* user;
  /* Both may be NULL. `share` goes from 0 to 1, and is 1 just before the profile is saved. */
  void (*progress)(void* user, double share);
  /* For each of `calls` that there was time and memory for. `kernel` won, and may be "cublas".
   * `cublas_seconds` is infinite if cuBLAS has no such call. */
  void (*measured)(void* user, size_t call, const char* kernel, double seconds,
                   double cublas_seconds);
  int64_t only_linalg; /* with no calls, 1 measures just the factorisations and solves */
} cliffless_tune_options;

/* Measures the context's GPU, which should be idle, and saves the profile. Contexts that are
 * created afterwards use it. `options` may be NULL. */
CLIFFLESS_API cliffless_status cliffless_tune(const cliffless_context* context,
                                              const cliffless_tune_options* options);

#ifdef __cplusplus
}
#endif

#endif
