/* Timing and the hardware's ceilings, in the C ABI. measure.hpp wraps this, and says what each
 * field means. */
#ifndef CLIFFLESS_MEASURE_H
#define CLIFFLESS_MEASURE_H

#include "cliffless/cliffless.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Timing ---- */

typedef struct cliffless_range {
  void* data;
  size_t bytes;
} cliffless_range;

/* A callback that returns anything but CLIFFLESS_OK ends the measurement with that status. `run`
 * must check its own launches: the library cannot see the last error of the caller's runtime. */
typedef struct cliffless_work {
  size_t size;
  void* user;
  cliffless_status (*run)(void* user, int64_t copy);
  cliffless_status (*prepare)(void* user); /* may be NULL */
  cliffless_status (*check)(void* user);   /* may be NULL */
  const cliffless_range* outputs;
  size_t output_count;
  size_t bytes;
  int64_t copies; /* 0 is 1 */
  int32_t hot;
  int32_t wait;
  double seconds; /* 0 is the default */
} cliffless_work;

enum {
  CLIFFLESS_TIMING_UNCHECKED = 1,
  CLIFFLESS_TIMING_LAUNCH_BOUND = 2,
  CLIFFLESS_TIMING_NOISY = 4,
  CLIFFLESS_TIMING_FROM_CACHE = 8,
  CLIFFLESS_TIMING_HOST_TIME = 16
};

typedef struct cliffless_timing {
  size_t size;
  double seconds;
  double spread;
  int32_t samples;
  uint32_t flags;
} cliffless_timing;

/* Fills `timing`, whose size is set. After a failure it is left as it was. */
CLIFFLESS_API cliffless_status cliffless_measure(const cliffless_context* context,
                                                 const cliffless_work* work,
                                                 cliffless_timing* timing);

/* ---- The hardware. Each function fills a struct whose size is set. ---- */

typedef struct cliffless_device_info {
  size_t size;
  char name[256];
  int32_t architecture; /* 90 for sm_90; 0 on the CPU */
  int32_t processors;   /* multiprocessors, or the context's threads */
  int32_t driver;       /* the driver's CUDA version, 13000 for 13.0; 0 on the CPU */
  int32_t runtime;      /* the toolkit that the library was built with */
  size_t memory_bytes;
  size_t free_bytes;
  size_t cache_bytes; /* of the last level */
} cliffless_device_info;

CLIFFLESS_API cliffless_status cliffless_describe_device(const cliffless_context* context,
                                                         cliffless_device_info* info);

/* Bandwidths are in bytes a second, and rates in floating-point operations a second. */
typedef struct cliffless_ceilings {
  size_t size;
  double copy_bandwidth; /* counts bytes read and bytes written */
  double f32_rate;       /* plain FMAs */
  double f64_rate;       /* tensor cores, or FMAs where those are faster */
  double f16_rate;
  double bf16_rate;
  double f64_fma_rate;            /* 0 on the CPU, as are the rest */
  double launch_seconds;          /* an empty kernel in a full queue */
  double launch_and_wait_seconds; /* an empty kernel, on the host's clock */
} cliffless_ceilings;

CLIFFLESS_API cliffless_status cliffless_measure_ceilings(const cliffless_context* context,
                                                          cliffless_ceilings* ceilings);

/* Between the host and a GPU, in bytes a second. All are 0 on the CPU. */
typedef struct cliffless_transfers {
  size_t size;
  double pinned_to_device;
  double device_to_pinned;
  double pageable_to_device;
  double device_to_pageable;
} cliffless_transfers;

CLIFFLESS_API cliffless_status cliffless_measure_transfers(const cliffless_context* context,
                                                           cliffless_transfers* transfers);

#ifdef __cplusplus
}
#endif

#endif
