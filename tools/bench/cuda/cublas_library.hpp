// cuBLAS, cuBLASLt and cuSOLVER, loaded on first use so that the command starts on a machine
// without them.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include <type_traits>

#include "cliffless/types.hpp"

#define CUBLAS_FUNCTION(name) \
  reinterpret_cast<decltype(&(name))>(::cliffless::bench::find_in_cublas(#name))

namespace cliffless::bench {

/// Finds cuBLASLt's functions too. Throws Error if there is none of that name.
void* find_in_cublas(const char* symbol);
void* find_in_cusolver(const char* symbol);

/// Throws Error for any status but success.
void check_cublas(cublasStatus_t status);

cudaDataType cuda_type(Type type);

/// The type that sums: f32 for the 16-bit types too.
cublasComputeType_t compute_type(Type type);

/// For N, T or C.
cublasOperation_t cublas_operation(char op);

/// T is float, double, cuComplex or cuDoubleComplex.
template <class T>
T cublas_scalar(double value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    return {static_cast<decltype(T::x)>(value), 0};
  }
}

}  // namespace cliffless::bench
