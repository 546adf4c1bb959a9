/* Any permutation of the axes of an array. */
#ifndef CLIFFLESS_PERMUTE_H
#define CLIFFLESS_PERMUTE_H

#include "cliffless/cliffless.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CLIFFLESS_MAX_RANK = 32 };

/* An array in memory that the caller owns. Strides count elements, and an input's may be zero or
 * negative. Elements need no alignment. */
typedef struct cliffless_tensor {
  const void* data;      /* written through when the tensor is an output */
  int32_t element_bytes; /* 1 to 16 */
  int32_t rank;
  int64_t extents[CLIFFLESS_MAX_RANK];
  int64_t strides[CLIFFLESS_MAX_RANK];
} cliffless_tensor;

/* Axis i of `out` is axis axes[i] of `in`, as in numpy.transpose. Elements move bit for bit. The
 * spans of the two may not meet, and each is under 2^47 bytes. `out` must be a slice of some
 * permutation of a dense array, which gives each element an address of its own. */
CLIFFLESS_API cliffless_status cliffless_permute(const cliffless_context* context,
                                                 const cliffless_tensor* in, const int32_t* axes,
                                                 const cliffless_tensor* out);

CLIFFLESS_API cliffless_status cliffless_plan_permute(const cliffless_context* context,
                                                      const cliffless_tensor* in,
                                                      const int32_t* axes,
                                                      const cliffless_tensor* out,
                                                      cliffless_plan* plan);

#ifdef __cplusplus
}
#endif

#endif
