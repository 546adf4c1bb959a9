/* Batched factorisations and solves of square matrices in f32, f64, c64 and c128. docs/linalg.md
 * has the rules that they share. */
#ifndef CLIFFLESS_LINALG_H
#define CLIFFLESS_LINALG_H

#include "cliffless/cliffless.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CLIFFLESS_LINALG_MAX_SIDE = 32000 };

typedef enum cliffless_system {
  CLIFFLESS_SYSTEM_PLAIN = 0,      /* a·x = b */
  CLIFFLESS_SYSTEM_TRANSPOSED = 1, /* aᵀ·x = b */
  CLIFFLESS_SYSTEM_ADJOINT = 2     /* aᴴ·x = b */
} cliffless_system;

/* An operation refuses an option that is not for it, unless that has its default. */
typedef struct cliffless_linalg_options {
  size_t size;
  /* NULL, or an int32_t for each matrix, as a 1×1 view of CLIFFLESS_BYTES4. It gets 0, or for a
   * matrix that failed what LAPACK's info would be. Not for det and slogdet, which cannot fail. */
  const cliffless_view* info;
  /* cholesky, cholesky_solve, solve_triangular, eigh: 1 reads the upper triangle, not the lower. */
  int64_t upper;
  /* solve_triangular: 1 takes the diagonal to be ones, whatever it holds. */
  int64_t unit_diagonal;
  int64_t right_side; /* solve_triangular: 1 solves x·a = b */
  int64_t system;     /* lu_solve: a cliffless_system */
  /* 1 leaves what LAPACK would: cholesky does not write its other triangle, and a matrix that
   * failed has whatever the arithmetic gave, and not NaN throughout. */
  int64_t like_lapack;
  cliffless_scalar alpha; /* solve_triangular: multiplies x, which is zero if this is */
} cliffless_linalg_options;

static inline cliffless_linalg_options cliffless_linalg_defaults(void) {
  cliffless_linalg_options options = {sizeof options, NULL, 0, 0, 0, 0, 0, {1, 0, NULL, 0}};
  return options;
}

/* a = factor·factorᴴ, or with `upper` factorᴴ·factor. The other triangle gets zeros. */
CLIFFLESS_API cliffless_status cliffless_cholesky(const cliffless_context* context,
                                                  const cliffless_view* a,
                                                  const cliffless_view* factor,
                                                  const cliffless_linalg_options* options);

/* Solves a·x = b, given what cliffless_cholesky made of a. */
CLIFFLESS_API cliffless_status cliffless_cholesky_solve(const cliffless_context* context,
                                                        const cliffless_view* factor,
                                                        const cliffless_view* b,
                                                        const cliffless_view* x,
                                                        const cliffless_linalg_options* options);

/* As LAPACK's getrf. `pivots` is a column of int32_t, of type CLIFFLESS_BYTES4, counted from 1. */
CLIFFLESS_API cliffless_status cliffless_lu_factor(const cliffless_context* context,
                                                   const cliffless_view* a,
                                                   const cliffless_view* lu,
                                                   const cliffless_view* pivots,
                                                   const cliffless_linalg_options* options);

/* Solves a·x = b, given what cliffless_lu_factor made of a. */
CLIFFLESS_API cliffless_status cliffless_lu_solve(const cliffless_context* context,
                                                  const cliffless_view* lu,
                                                  const cliffless_view* pivots,
                                                  const cliffless_view* b, const cliffless_view* x,
                                                  const cliffless_linalg_options* options);

/* Inverts a, given the same. */
CLIFFLESS_API cliffless_status cliffless_lu_inv(const cliffless_context* context,
                                                const cliffless_view* lu,
                                                const cliffless_view* pivots,
                                                const cliffless_view* inverse,
                                                const cliffless_linalg_options* options);

/* Solves a·x = b with one triangle of a. `upper` speaks of the view, after any transposition. */
CLIFFLESS_API cliffless_status cliffless_solve_triangular(const cliffless_context* context,
                                                          const cliffless_view* a,
                                                          const cliffless_view* b,
                                                          const cliffless_view* x,
                                                          const cliffless_linalg_options* options);

/* Solves a·x = b, by LU with partial pivoting. So do the next three. */
CLIFFLESS_API cliffless_status cliffless_solve(const cliffless_context* context,
                                               const cliffless_view* a, const cliffless_view* b,
                                               const cliffless_view* x,
                                               const cliffless_linalg_options* options);

CLIFFLESS_API cliffless_status cliffless_inv(const cliffless_context* context,
                                             const cliffless_view* a, const cliffless_view* inverse,
                                             const cliffless_linalg_options* options);

/* `determinant` is 1×1. */
CLIFFLESS_API cliffless_status cliffless_det(const cliffless_context* context,
                                             const cliffless_view* a,
                                             const cliffless_view* determinant,
                                             const cliffless_linalg_options* options);

/* The determinant is sign·exp(logarithm). Both are 1×1, and `logarithm` is real. */
CLIFFLESS_API cliffless_status cliffless_slogdet(const cliffless_context* context,
                                                 const cliffless_view* a,
                                                 const cliffless_view* sign,
                                                 const cliffless_view* logarithm,
                                                 const cliffless_linalg_options* options);

/* The eigenvalues of a Hermitian matrix, ascending, in a real column. `vectors`, unless NULL, gets
 * their orthonormal eigenvectors as its columns. */
CLIFFLESS_API cliffless_status cliffless_eigh(const cliffless_context* context,
                                              const cliffless_view* a, const cliffless_view* values,
                                              const cliffless_view* vectors,
                                              const cliffless_linalg_options* options);

typedef enum cliffless_linalg_operation {
  CLIFFLESS_CHOLESKY = 0,
  CLIFFLESS_CHOLESKY_SOLVE = 1,
  CLIFFLESS_LU_FACTOR = 2,
  CLIFFLESS_LU_SOLVE = 3,
  CLIFFLESS_LU_INV = 4,
  CLIFFLESS_SOLVE_TRIANGULAR = 5,
  CLIFFLESS_SOLVE = 6,
  CLIFFLESS_INV = 7,
  CLIFFLESS_DET = 8,
  CLIFFLESS_SLOGDET = 9,
  CLIFFLESS_EIGH = 10
} cliffless_linalg_operation;

/* Any of those functions as data. A view that the operation does not have is ignored. */
typedef struct cliffless_linalg_call {
  int64_t operation;       /* a cliffless_linalg_operation */
  const cliffless_view* a; /* or its factors */
  const cliffless_view* b;
  const cliffless_view* pivots;
  const cliffless_view* result; /* the output of a's type */
  const cliffless_view* reals;  /* slogdet's logarithm, or eigh's values */
} cliffless_linalg_call;

CLIFFLESS_API cliffless_status cliffless_linalg(const cliffless_context* context,
                                                const cliffless_linalg_call* call,
                                                const cliffless_linalg_options* options);

/* Says what would serve the call, and runs nothing. `beats_cublas` speaks of the batched routines
 * of cuBLAS and cuSOLVER. */
CLIFFLESS_API cliffless_status cliffless_plan_linalg(const cliffless_context* context,
                                                     const cliffless_linalg_call* call,
                                                     const cliffless_linalg_options* options,
                                                     cliffless_plan* plan);

#ifdef __cplusplus
}
#endif

#endif
