// Finds the program's own cuBLAS. A process may hold several releases, and a handle suits only the
// one that made it, so the answer depends on who asks. Nothing here loads a library.
#pragma once

#include <cublas_v2.h>

#include "entries.hpp"

namespace cliffless::dropin {

struct Cublas {
  std::array<void*, entry_names.size()> entries;
  decltype(&cublasGetStream_v2) get_stream;
  decltype(&cublasGetPointerMode_v2) get_pointer_mode;
  decltype(&cublasGetMathMode) get_math_mode;
  decltype(&cublasGetSmCountTarget) get_sm_count_target;  ///< null before CUDA 11.3
};

/// The one that linked code at this address would have called. Null if the process has none.
const Cublas* cublas_for(const void* caller);

/// What dlsym is to return for an entry: a stand-in if it finds the function in the first cuBLAS
/// that was looked into, and otherwise just what it would have.
void* look_up(void* library, std::size_t entry, const void* caller);

const Cublas* looked_up_cublas();

}  // namespace cliffless::dropin
