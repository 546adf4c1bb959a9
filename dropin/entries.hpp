// The cuBLAS functions that the drop-in takes over.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// X(name, parameter count, element type, integer type, member of Readers)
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

#define CLIFFLESS_ENTRIES(X)                                          \
  CLIFFLESS_TYPED_ENTRIES(X, S, float)                                \
  CLIFFLESS_TYPED_ENTRIES(X, D, double)                               \
  CLIFFLESS_TWINS(X, cublasGemmEx, 19, void, gemm_ex)                 \
  CLIFFLESS_TWINS(X, cublasGemmBatchedEx, 20, void, gemm_pointers_ex) \
  CLIFFLESS_TWINS(X, cublasGemmStridedBatchedEx, 23, void, gemm_strided_ex)

// Those that we only overhear: X(name, parameter count, function in exports.cpp)
#define CLIFFLESS_OVERHEARD(X)               \
  X(cublasSetStream_v2, 2, set_stream)       \
  X(cublasSetWorkspace_v2, 3, set_workspace) \
  X(cublasDestroy_v2, 1, destroy)

namespace cliffless::dropin {

#define CLIFFLESS_NAME_OF(name, ...) #name,
inline constexpr std::array entry_names = {CLIFFLESS_ENTRIES(CLIFFLESS_NAME_OF)
                                               CLIFFLESS_OVERHEARD(CLIFFLESS_NAME_OF)};
#undef CLIFFLESS_NAME_OF

/// An index into entry_names, or its size for any other name.
constexpr std::size_t entry_named(std::string_view name) {
  std::size_t entry = 0;
  while (entry < entry_names.size() && name != entry_names[entry]) ++entry;
  return entry;
}

}  // namespace cliffless::dropin
