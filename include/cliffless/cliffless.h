/* The C ABI of cliffless. The C++ headers beside this one are thin wrappers around it.
 * docs/api.md states the promises that every operation keeps. */
#ifndef CLIFFLESS_CLIFFLESS_H
#define CLIFFLESS_CLIFFLESS_H

#include <stddef.h>
#include <stdint.h>

#define CLIFFLESS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef enum cliffless_status {
  CLIFFLESS_OK = 0,
  CLIFFLESS_INVALID_ARGUMENT = 1, /* nothing was written */
  CLIFFLESS_NO_DEVICE = 2,        /* the GPU asked for is absent, or this build cannot use it */
  CLIFFLESS_OUT_OF_MEMORY = 3,
  CLIFFLESS_DEVICE_ERROR = 4, /* CUDA or cuBLAS reported a failure */
  CLIFFLESS_WRONG_RESULT = 5, /* a measured callable failed its check */
  CLIFFLESS_INTERNAL_ERROR = 6
} cliffless_status;

/* Why this thread's most recent failed call failed. Valid until its next failure. */
CLIFFLESS_API const char* cliffless_last_error(void);

/* "major.minor.patch" of the loaded library. */
CLIFFLESS_API const char* cliffless_version(void);

/* ---- Views ---- */

typedef enum cliffless_type {
  CLIFFLESS_F32 = 1,
  CLIFFLESS_F64 = 2,
  CLIFFLESS_F16 = 3,
  CLIFFLESS_BF16 = 4,
  CLIFFLESS_C64 = 5, /* two f32, the real part first */
  CLIFFLESS_C128 = 6,
  /* Elements that can be moved but not computed with. They need no alignment. */
  CLIFFLESS_BYTES1 = 257,
  CLIFFLESS_BYTES2 = 258,
  CLIFFLESS_BYTES4 = 260,
  CLIFFLESS_BYTES8 = 264,
  CLIFFLESS_BYTES16 = 272
} cliffless_type;

enum {
  CLIFFLESS_MAX_BATCH_DIMS = 4,
  /* A flag: `data` is an array of pointers to matrices, and batch strides step through it. */
  CLIFFLESS_VIEW_INDIRECT = 1,
  /* A flag: each element is the complex conjugate of what is in memory. Other types ignore it. */
  CLIFFLESS_VIEW_CONJUGATED = 2
};

/* A matrix, or a batch of them, in memory that the caller owns. Element (i, j) is at
 * data[i * row_stride + j * col_stride]. Strides count elements and may be zero or negative.
 * Batch dimension 0 is the innermost. */
typedef struct cliffless_view {
  const void* data; /* written through when the view is an output */
  int32_t type;     /* a cliffless_type */
  uint32_t flags;
  int64_t rows, cols;
  int64_t row_stride, col_stride;
  int32_t alignment; /* indirect views: bytes that every pointer is aligned to, or 0 if unknown */
  int32_t batch_dims;
  int64_t batch_count[CLIFFLESS_MAX_BATCH_DIMS];
  int64_t batch_stride[CLIFFLESS_MAX_BATCH_DIMS];
} cliffless_view;

static inline cliffless_view cliffless_strided(cliffless_type type, const void* data, int64_t rows,
                                               int64_t cols, int64_t row_stride,
                                               int64_t col_stride) {
  cliffless_view view = {data, (int32_t)type, 0,  rows, cols, row_stride, col_stride, 0,
                         0,    {0},           {0}};
  return view;
}

static inline cliffless_view cliffless_transposed(cliffless_view view) {
  cliffless_view result = view;
  result.rows = view.cols;
  result.cols = view.rows;
  result.row_stride = view.col_stride;
  result.col_stride = view.row_stride;
  return result;
}

static inline cliffless_view cliffless_conjugated(cliffless_view view) {
  view.flags ^= CLIFFLESS_VIEW_CONJUGATED;
  return view;
}

static inline cliffless_view cliffless_adjoint(cliffless_view view) {
  return cliffless_conjugated(cliffless_transposed(view));
}

/* Adds an outer batch dimension. One too many is counted, so the operation can refuse the view. */
static inline cliffless_view cliffless_batched(cliffless_view view, int64_t count, int64_t stride) {
  if (view.batch_dims >= 0 && view.batch_dims < CLIFFLESS_MAX_BATCH_DIMS) {
    view.batch_count[view.batch_dims] = count;
    view.batch_stride[view.batch_dims] = stride;
  }
  ++view.batch_dims;
  return view;
}

/* ---- Contexts ---- */

typedef enum cliffless_backend {
  CLIFFLESS_BACKEND_AUTOMATIC = 0, /* CUDA where there is a GPU, else the CPU */
  CLIFFLESS_BACKEND_CPU = 1,
  CLIFFLESS_BACKEND_CUDA = 2
} cliffless_backend;

enum { CLIFFLESS_CURRENT_DEVICE = -1 };

struct CUstream_st; /* cudaStream_t and CUstream point to this */

/* A source of stream-ordered device memory, aligned to 256 bytes. `allocate` returns NULL when it
 * has none. `release` is called while work that uses the memory is still queued on `stream`. */
typedef struct cliffless_allocator {
  void* (*allocate)(void* user, size_t bytes, struct CUstream_st* stream);
  void (*release)(void* user, void* memory, size_t bytes, struct CUstream_st* stream);
  void* user;
} cliffless_allocator;

/* Every options struct starts with its size, so that later releases can append fields. Start from
 * the function that returns its defaults. */
typedef struct cliffless_context_options {
  size_t size;
  int32_t backend;            /* a cliffless_backend */
  int32_t device;             /* CUDA: an ordinal, or CLIFFLESS_CURRENT_DEVICE */
  struct CUstream_st* stream; /* CUDA: NULL is the legacy default stream */
  void* workspace;            /* CUDA: scratch memory, aligned to 256 bytes, or NULL */
  size_t workspace_bytes;
  cliffless_allocator allocator; /* CUDA: an alternative to `workspace` */
  int64_t threads;               /* CPU: 0 is OpenMP's default */
  int64_t without_cublas;        /* CUDA: 1 never loads cuBLAS, which makes large products slow */
} cliffless_context_options;

static inline cliffless_context_options cliffless_context_defaults(cliffless_backend backend) {
  cliffless_context_options options = {sizeof options,
                                       (int32_t)backend,
                                       CLIFFLESS_CURRENT_DEVICE,
                                       NULL,
                                       NULL,
                                       0,
                                       {NULL, NULL, NULL},
                                       0,
                                       0};
  return options;
}

/* Where operations run. Immutable, cheap to create, and safe to share among threads. */
typedef struct cliffless_context cliffless_context;

/* NULL options choose the back end automatically. */
CLIFFLESS_API cliffless_status cliffless_context_create(const cliffless_context_options* options,
                                                        cliffless_context** context);

/* Work that is already queued goes on. NULL is allowed. */
CLIFFLESS_API void cliffless_context_destroy(cliffless_context* context);

/* Fills `options`, whose size is set, with the back end, device and thread count in use. */
CLIFFLESS_API cliffless_status cliffless_context_get(const cliffless_context* context,
                                                     cliffless_context_options* options);

/* 0 without a driver, or in a build without CUDA. */
CLIFFLESS_API int cliffless_cuda_device_count(void);

/* ---- Operations ---- */

/* `value`, or if `pointer` is set, the number there when the operation runs. `pointer` is in the
 * context's memory, and `pointer_type` is the operands' type. bf16 takes CLIFFLESS_F32 instead, and
 * f16 takes either. */
typedef struct cliffless_scalar {
  double value;
  double imaginary; /* must be 0 for real types */
  const void* pointer;
  int64_t pointer_type;
} cliffless_scalar;

typedef enum cliffless_precision {
  CLIFFLESS_PRECISION_PLAIN = 0,
  /* Large products of f32 may run on tensor cores, with each element split into two halves. */
  CLIFFLESS_PRECISION_SPLIT = 1
} cliffless_precision;

typedef enum cliffless_activation {
  CLIFFLESS_ACTIVATION_NONE = 0,
  CLIFFLESS_ACTIVATION_RELU = 1,
  CLIFFLESS_ACTIVATION_GELU = 2 /* by tanh, as in cuBLASLt */
} cliffless_activation;

typedef struct cliffless_gemm_options {
  size_t size;
  cliffless_scalar alpha, beta;
  int64_t precision; /* a cliffless_precision */
  /* 1 if the cuBLAS call that this one would replace may use TF32. That bears on beats_cublas, and
   * never lowers our precision. */
  int64_t cublas_uses_tf32;
  /* NULL, or one column or one row of c's type, which is added to each of c's. */
  const cliffless_view* bias;
  int64_t activation; /* a cliffless_activation; for real types */
} cliffless_gemm_options;

static inline cliffless_gemm_options cliffless_gemm_defaults(void) {
  cliffless_gemm_options options = {
      sizeof options, {1, 0, NULL, 0},          {0, 0, NULL, 0}, CLIFFLESS_PRECISION_PLAIN, 0,
      NULL,           CLIFFLESS_ACTIVATION_NONE};
  return options;
}

/* c = activation(alpha·a·b + beta·c + bias) for every matrix of c. c has the type of a and b, or is
 * f32 where they are 16-bit floats. NULL options give c = a·b. */
CLIFFLESS_API cliffless_status cliffless_gemm(const cliffless_context* context,
                                              const cliffless_view* a, const cliffless_view* b,
                                              const cliffless_view* c,
                                              const cliffless_gemm_options* options);

/* y = alpha·a·x + beta·y, where x and y have one column. It is planned as cliffless_gemm is. */
CLIFFLESS_API cliffless_status cliffless_gemv(const cliffless_context* context,
                                              const cliffless_view* a, const cliffless_view* x,
                                              const cliffless_view* y,
                                              const cliffless_gemm_options* options);

/* Any but the defaults are for f32, f64, c64 and c128 that are not transposed in place. */
typedef struct cliffless_transpose_options {
  size_t size;
  cliffless_scalar alpha, beta;
  const cliffless_view* addend; /* NULL is `out` itself */
} cliffless_transpose_options;

static inline cliffless_transpose_options cliffless_transpose_defaults(void) {
  cliffless_transpose_options options = {sizeof options, {1, 0, NULL, 0}, {0, 0, NULL, 0}, NULL};
  return options;
}

/* Each matrix of `out` becomes the transpose of that of `in`, bit for bit unless one is conjugated.
 * The same view of square matrices may be both; any other overlap is refused. With `options`, which
 * may be NULL, out = alpha·inᵀ + beta·addend. */
CLIFFLESS_API cliffless_status cliffless_transpose(const cliffless_context* context,
                                                   const cliffless_view* in,
                                                   const cliffless_view* out,
                                                   const cliffless_transpose_options* options);

/* In 32-bit limbs: 8,192 bits for a modulus, and 16,384 for every other number. */
enum { CLIFFLESS_MAX_MODULUS_LIMBS = 256, CLIFFLESS_MAX_LIMBS = 512 };

/* `count` unsigned integers of `limbs` 32-bit limbs each, the least significant first. An input
 * with a count of 1 or a stride of 0 is shared by all items; any other has the result's count. */
typedef struct cliffless_integers {
  const void* data; /* written through when these are the result */
  int64_t count;
  int64_t limbs;  /* 0 is the number zero, for a base, an exponent or a factor */
  int64_t stride; /* in limbs: at least `limbs`, or for an input 0 */
} cliffless_integers;

/* `status`, unless NULL, may be in host or device memory. A call that succeeds sets it to the index
 * of the first item that has no result, or to -1. Such an item gets zero: its modulus is zero, or
 * it needs an inverse that does not exist. Without a status, a call that has waited for its work
 * reports a missing inverse by failing, after it has written all the results. */
typedef struct cliffless_powmod_options {
  size_t size;
  int64_t* status;
  int64_t secret_exponent; /* 0 or 1; docs/modular.md says what it hides */
  int64_t signed_exponent; /* 1 for two's complement */
} cliffless_powmod_options;

typedef struct cliffless_mulmod_options {
  size_t size;
  int64_t* status;
} cliffless_mulmod_options;

typedef struct cliffless_invmod_options {
  size_t size;
  int64_t* status;
} cliffless_invmod_options;

typedef struct cliffless_prodmod_options {
  size_t size;
  int64_t* status;
  const cliffless_integers* exponents; /* NULL for all ones */
  int64_t signed_exponent;
  /* Segment i has the terms from offsets[i] to before offsets[i + 1]. If NULL, all are as long. */
  const int64_t* offsets;
} cliffless_prodmod_options;

static inline cliffless_powmod_options cliffless_powmod_defaults(void) {
  cliffless_powmod_options options = {sizeof options, NULL, 0, 0};
  return options;
}

static inline cliffless_mulmod_options cliffless_mulmod_defaults(void) {
  cliffless_mulmod_options options = {sizeof options, NULL};
  return options;
}

static inline cliffless_invmod_options cliffless_invmod_defaults(void) {
  cliffless_invmod_options options = {sizeof options, NULL};
  return options;
}

static inline cliffless_prodmod_options cliffless_prodmod_defaults(void) {
  cliffless_prodmod_options options = {sizeof options, NULL, NULL, 0, NULL};
  return options;
}

/* result = base^exponent mod modulus for every item. The result has at least the modulus's limbs,
 * and may be the very same view as an input that is not shared. A zero modulus is refused in host
 * memory, and gives zero in device memory. On a GPU each operand may be in either: with one in
 * host memory, the call returns when it is done. `options` may be NULL. */
CLIFFLESS_API cliffless_status cliffless_powmod(const cliffless_context* context,
                                                const cliffless_integers* base,
                                                const cliffless_integers* exponent,
                                                const cliffless_integers* modulus,
                                                const cliffless_integers* result,
                                                const cliffless_powmod_options* options);

/* result = a·b mod modulus for every item, under the rules of cliffless_powmod. */
CLIFFLESS_API cliffless_status cliffless_mulmod(const cliffless_context* context,
                                                const cliffless_integers* a,
                                                const cliffless_integers* b,
                                                const cliffless_integers* modulus,
                                                const cliffless_integers* result,
                                                const cliffless_mulmod_options* options);

/* result = (a + b) mod modulus for every item, under the rules of cliffless_powmod. */
CLIFFLESS_API cliffless_status cliffless_addmod(const cliffless_context* context,
                                                const cliffless_integers* a,
                                                const cliffless_integers* b,
                                                const cliffless_integers* modulus,
                                                const cliffless_integers* result,
                                                const cliffless_mulmod_options* options);

/* result = 1/value mod modulus for every item, under the rules of cliffless_powmod. */
CLIFFLESS_API cliffless_status cliffless_invmod(const cliffless_context* context,
                                                const cliffless_integers* value,
                                                const cliffless_integers* modulus,
                                                const cliffless_integers* result,
                                                const cliffless_invmod_options* options);

/* Each result is the product of one segment of the terms value^exponent, mod its modulus. Without
 * offsets, either the values or the exponents may be those of one segment, which all then use. The
 * result lies apart from every input. */
CLIFFLESS_API cliffless_status cliffless_prodmod(const cliffless_context* context,
                                                 const cliffless_integers* values,
                                                 const cliffless_integers* modulus,
                                                 const cliffless_integers* result,
                                                 const cliffless_prodmod_options* options);

/* result = 1 if the candidate passes the Baillie-PSW test, and 0 if it is not prime. A candidate
 * has the limits of a modulus, and may be zero. One limb is enough for a result. */
CLIFFLESS_API cliffless_status cliffless_is_probable_prime(const cliffless_context* context,
                                                           const cliffless_integers* candidate,
                                                           const cliffless_integers* result);

/* What would serve a call, and why. A later release may choose otherwise, and add kernels. */
typedef struct cliffless_plan {
  size_t size;
  char kernel[32];      /* one word, from those in docs/architecture.md and docs/cpu.md */
  char reason[480];     /* for people */
  int64_t beats_cublas; /* 1 if it is expected to beat cuBLAS's same call */
  size_t scratch_bytes; /* that our kernel takes for operands in device memory */
  /* For a product on a GPU, the device time that it and cuBLAS's same call are expected to take. */
  double seconds, cublas_seconds;
  /* 1 if it calls cuBLAS several times, so that a failure there may leave part of c written. */
  int64_t goes_in_pieces;
} cliffless_plan;

/* These fill `plan`, whose size is set. They run nothing and read no operand. */
CLIFFLESS_API cliffless_status cliffless_plan_gemm(const cliffless_context* context,
                                                   const cliffless_view* a, const cliffless_view* b,
                                                   const cliffless_view* c,
                                                   const cliffless_gemm_options* options,
                                                   cliffless_plan* plan);
/* The same, sooner, for a caller who would otherwise call cuBLAS. It gives no reason, and unless
 * beats_cublas is set, nothing but cublas_seconds, which may then be that of a product of about
 * this size. */
CLIFFLESS_API cliffless_status cliffless_compare_gemm(
    const cliffless_context* context, const cliffless_view* a, const cliffless_view* b,
    const cliffless_view* c, const cliffless_gemm_options* options, cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_transpose(const cliffless_context* context,
                                                        const cliffless_view* in,
                                                        const cliffless_view* out,
                                                        const cliffless_transpose_options* options,
                                                        cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_powmod(const cliffless_context* context,
                                                     const cliffless_integers* base,
                                                     const cliffless_integers* exponent,
                                                     const cliffless_integers* modulus,
                                                     const cliffless_integers* result,
                                                     const cliffless_powmod_options* options,
                                                     cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_mulmod(
    const cliffless_context* context, const cliffless_integers* a, const cliffless_integers* b,
    const cliffless_integers* modulus, const cliffless_integers* result,
    const cliffless_mulmod_options* options, cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_addmod(
    const cliffless_context* context, const cliffless_integers* a, const cliffless_integers* b,
    const cliffless_integers* modulus, const cliffless_integers* result,
    const cliffless_mulmod_options* options, cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_invmod(const cliffless_context* context,
                                                     const cliffless_integers* value,
                                                     const cliffless_integers* modulus,
                                                     const cliffless_integers* result,
                                                     const cliffless_invmod_options* options,
                                                     cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_prodmod(const cliffless_context* context,
                                                      const cliffless_integers* values,
                                                      const cliffless_integers* modulus,
                                                      const cliffless_integers* result,
                                                      const cliffless_prodmod_options* options,
                                                      cliffless_plan* plan);
CLIFFLESS_API cliffless_status cliffless_plan_is_probable_prime(const cliffless_context* context,
                                                                const cliffless_integers* candidate,
                                                                const cliffless_integers* result,
                                                                cliffless_plan* plan);

#ifdef __cplusplus
}
#endif

#endif
