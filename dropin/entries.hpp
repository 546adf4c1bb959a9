// The functions of cuBLAS, cuBLASLt, cuSOLVER and MAGMA that the drop-in stands in for.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Those that we take over: X(name, parameter count, element type, integer type, member of Readers)
#define CLIFFLESS_TWINS(X, name, count, T, reader) \
  X(name, count, T, int, reader) X(name##_64, count, T, std::int64_t, reader)

#define CLIFFLESS_TYPED_ENTRIES(X, letter, T)                                 \
  CLIFFLESS_TWINS(X, cublas##letter##gemm_v2, 14, T, gemm)                    \
  CLIFFLESS_TWINS(X, cublas##letter##gemmBatched, 15, T, gemm_pointers)       \
  CLIFFLESS_TWINS(X, cublas##letter##gemmStridedBatched, 18, T, gemm_strided) \
  CLIFFLESS_TWINS(X, cublas##letter##gemv_v2, 12, T, gemv)                    \
  CLIFFLESS_TWINS(X, cublas##letter##gemvBatched, 13, T, gemv_pointers)       \
  CLIFFLESS_TWINS(X, cublas##letter##gemvStridedBatched, 16, T, gemv_strided) \
  CLIFFLESS_TWINS(X, cublas##letter##geam, 13, T, geam)

#define CLIFFLESS_ENTRIES(X)                                              \
  CLIFFLESS_TYPED_ENTRIES(X, S, float)                                    \
  CLIFFLESS_TYPED_ENTRIES(X, D, double)                                   \
  CLIFFLESS_TYPED_ENTRIES(X, C, cuComplex)                                \
  CLIFFLESS_TYPED_ENTRIES(X, Z, cuDoubleComplex)                          \
  CLIFFLESS_TWINS(X, cublasHgemm, 14, __half, gemm)                       \
  CLIFFLESS_TWINS(X, cublasHgemmBatched, 15, __half, gemm_pointers)       \
  CLIFFLESS_TWINS(X, cublasHgemmStridedBatched, 18, __half, gemm_strided) \
  CLIFFLESS_TWINS(X, cublasSgemmEx, 17, float, gemm_mixed)                \
  CLIFFLESS_TWINS(X, cublasCgemmEx, 17, cuComplex, gemm_mixed)            \
  CLIFFLESS_TWINS(X, cublasGemmEx, 19, void, gemm_ex)                     \
  CLIFFLESS_TWINS(X, cublasGemmBatchedEx, 20, void, gemm_pointers_ex)     \
  CLIFFLESS_TWINS(X, cublasGemmStridedBatchedEx, 23, void, gemm_strided_ex)

// The batched solvers that we take over, in the same form, with a member of SolverReaders.
#define CLIFFLESS_TYPED_SOLVERS(X, letter, small_letter, eigen, T) \
  X(cublas##letter##getrfBatched, 7, T, int, getrf)                \
  X(cublas##letter##getrsBatched, 11, T, int, getrs)               \
  X(cublas##letter##getriBatched, 9, T, int, getri)                \
  X(cublas##letter##matinvBatched, 8, T, int, matinv)              \
  CLIFFLESS_TWINS(X, cublas##letter##trsmBatched, 13, T, trsm)     \
  X(cusolverDn##letter##potrfBatched, 7, T, int, potrf)            \
  X(cusolverDn##letter##potrsBatched, 10, T, int, potrs)           \
  X(cusolverDn##letter##eigen##Batched, 12, T, int, syevj)         \
  X(magma_##small_letter##getrf_batched, 8, T, int, magma_getrf)   \
  X(magma_##small_letter##potrs_batched, 9, T, int, magma_potrs)

#define CLIFFLESS_SOLVERS(X)                               \
  CLIFFLESS_TYPED_SOLVERS(X, S, s, syevj, float)           \
  CLIFFLESS_TYPED_SOLVERS(X, D, d, syevj, double)          \
  CLIFFLESS_TYPED_SOLVERS(X, C, c, heevj, cuComplex)       \
  CLIFFLESS_TYPED_SOLVERS(X, Z, z, heevj, cuDoubleComplex) \
  X(cusolverDnXsyevBatched, 17, float, std::int64_t, syev)

// Those with a function of their own: X(name, parameter count, function in exports.cpp)
#define CLIFFLESS_SINGULAR(X)                \
  X(cublasLtMatmul, 16, matmul)              \
  X(cublasLtDestroy, 1, destroy_lt)          \
  X(cublasSetStream_v2, 2, set_stream)       \
  X(cublasSetWorkspace_v2, 3, set_workspace) \
  X(cublasDestroy_v2, 1, destroy)            \
  X(cusolverDnDestroy, 1, destroy_solver)    \
  X(cusolverDnXsyevjSetSortEig, 2, set_sorting)

// The heavy ones among the rest, which we only count: X(name, parameter count)
#define CLIFFLESS_COUNTED_TWINS(X, name, count) X(name, count) X(name##_64, count)

#define CLIFFLESS_COUNTED_OF_TYPE(X, letter)               \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##symm_v2, 13)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##symv_v2, 11)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##syr2k_v2, 13) \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##syrk_v2, 11)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##syrkx, 13)    \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##trmm_v2, 14)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##trsm_v2, 12)  \
  X(cublas##letter##gelsBatched, 12)                       \
  X(cublas##letter##geqrfBatched, 8)

#define CLIFFLESS_COUNTED_OF_REAL(X, letter)             \
  CLIFFLESS_COUNTED_OF_TYPE(X, letter)                   \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##dot_v2, 7)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##ger_v2, 10) \
  X(cublas##letter##gemmGroupedBatched, 16)

#define CLIFFLESS_COUNTED_OF_COMPLEX(X, letter)           \
  CLIFFLESS_COUNTED_OF_TYPE(X, letter)                    \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##dotc_v2, 7)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##dotu_v2, 7)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##gemm3m, 14)  \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##hemm_v2, 13) \
  CLIFFLESS_COUNTED_TWINS(X, cublas##letter##herk_v2, 11)

#define CLIFFLESS_COUNTED(X)                                  \
  CLIFFLESS_COUNTED_OF_REAL(X, S)                             \
  CLIFFLESS_COUNTED_OF_REAL(X, D)                             \
  CLIFFLESS_COUNTED_OF_COMPLEX(X, C)                          \
  CLIFFLESS_COUNTED_OF_COMPLEX(X, Z)                          \
  CLIFFLESS_COUNTED_TWINS(X, cublasCgemm3mBatched, 15)        \
  CLIFFLESS_COUNTED_TWINS(X, cublasCgemm3mStridedBatched, 18) \
  CLIFFLESS_COUNTED_TWINS(X, cublasDotEx, 11)                 \
  X(cublasGemmGroupedBatchedEx, 20)                           \
  X(cublasLtMatrixTransform, 11)

namespace cliffless::dropin {

#define CLIFFLESS_NAME_OF(name, ...) #name,
inline constexpr auto entry_names = std::to_array<const char*>(
    {CLIFFLESS_ENTRIES(CLIFFLESS_NAME_OF) CLIFFLESS_SOLVERS(CLIFFLESS_NAME_OF)
         CLIFFLESS_SINGULAR(CLIFFLESS_NAME_OF) CLIFFLESS_COUNTED(CLIFFLESS_NAME_OF)});
#undef CLIFFLESS_NAME_OF

/// An index into entry_names, or its size for any other name.
constexpr std::size_t entry_named(std::string_view name) {
  std::size_t entry = 0;
  while (entry < entry_names.size() && name != entry_names[entry]) ++entry;
  return entry;
}

static_assert(entry_names.size() <= 256, "a Shape has a byte for its entry");

enum class Vendor : std::uint8_t { cublas, cublas_lt, cusolver, magma };

constexpr Vendor vendor_of(std::size_t entry) {
  const std::string_view name = entry_names[entry];
  if (name.starts_with("cublas"))
    return name.starts_with("cublasLt") ? Vendor::cublas_lt : Vendor::cublas;
  return name.starts_with("magma") ? Vendor::magma : Vendor::cusolver;
}

}  // namespace cliffless::dropin
