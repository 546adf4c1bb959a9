// Finds the program's own cuBLAS, cuBLASLt, cuSOLVER and MAGMA. A process may hold several
// releases, and a handle suits only the one that made it, so the answer depends on who asks.
// Nothing here loads a library.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <tuple>

#include "entries.hpp"

namespace cliffless::dropin {

/// Each kind has a landmark: a function that every release has, and we do not.
struct Binding {
  std::array<void*, entry_names.size()> entries;
  bool is_for_cublas;  ///< the caller is cuBLAS itself, at work on a call of the program's
};

struct Cublas : Binding {
  static constexpr Vendor vendor = Vendor::cublas;
  static constexpr const char* landmark = "cublasGetStream_v2";

  decltype(&cublasGetStream_v2) get_stream;
  decltype(&cublasGetPointerMode_v2) get_pointer_mode;
  decltype(&cublasGetMathMode) get_math_mode;
  decltype(&cublasGetSmCountTarget) get_sm_count_target;  ///< null before CUDA 11.3
};

/// A program may have it without cuBLAS.
struct CublasLt : Binding {
  static constexpr Vendor vendor = Vendor::cublas_lt;
  static constexpr const char* landmark = "cublasLtMatmulAlgoCheck";

  decltype(&cublasLtMatmulDescCreate) create_operation;
  decltype(&cublasLtMatmulDescDestroy) destroy_operation;
  decltype(&cublasLtMatmulDescGetAttribute) get_of_operation;
  decltype(&cublasLtMatrixLayoutCreate) create_layout;
  decltype(&cublasLtMatrixLayoutDestroy) destroy_layout;
  decltype(&cublasLtMatrixLayoutGetAttribute) get_of_layout;
  decltype(&cublasLtMatmulPreferenceCreate) create_preference;
  decltype(&cublasLtMatmulPreferenceDestroy) destroy_preference;
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_preference;
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose_algorithm;
  decltype(&cublasLtMatmulAlgoCheck) check_algorithm;
};

struct Cusolver : Binding {
  static constexpr Vendor vendor = Vendor::cusolver;
  static constexpr const char* landmark = "cusolverDnGetStream";

  decltype(&cusolverDnGetStream) get_stream;
};

/// PyTorch has one inside.
struct Magma : Binding {
  static constexpr Vendor vendor = Vendor::magma;
  static constexpr const char* landmark = "magma_version";

  bool is_known;  ///< its signatures have been checked, and it has these two
  cudaStream_t (*stream_of)(void* queue);
  cublasHandle_t (*handle_of)(void* queue);
};

template <std::size_t entry>
using LibraryOf = std::tuple_element_t<static_cast<std::size_t>(vendor_of(entry)),
                                       std::tuple<Cublas, CublasLt, Cusolver, Magma>>;

/// The one that linked code at this address would have called. Null if the process has none.
template <class Library>
const Library* library_for(const void* caller);

/// What dlsym is to return for an entry: a stand-in if it finds the function in the first library
/// of its kind that was looked into, and otherwise just what it would have.
void* look_up(void* library, std::size_t entry, const void* caller);

template <class Library>
const Library* looked_up_library();

}  // namespace cliffless::dropin
