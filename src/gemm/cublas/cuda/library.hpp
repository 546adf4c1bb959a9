// We reach cuBLAS through cuBLASLt. It chooses the same kernels, but its handle holds no state, and
// takes 2 MiB where a cublasHandle_t takes 64 that only a wait for the whole device gives back.
#pragma once

#include <cublasLt.h>

namespace cliffless::cuda {

struct CublasLibrary {
  decltype(&cublasLtCreate) create;
  decltype(&cublasLtGetStatusString) status_string;
  decltype(&cublasLtMatmulDescInit_internal) init_operation;
  decltype(&cublasLtMatmulDescSetAttribute) set_in_operation;
  decltype(&cublasLtMatrixLayoutInit_internal) init_layout;
  decltype(&cublasLtMatrixLayoutSetAttribute) set_in_layout;
  decltype(&cublasLtMatmulPreferenceInit_internal) init_preference;
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_in_preference;
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose_algorithm;
  decltype(&cublasLtMatmul) matmul;

  /// Loads it, the first time. Null if it is not installed.
  static const CublasLibrary* get();

  /// `action` completes "cuBLAS could not ...".
  void check(cublasStatus_t status, const char* action) const;
};

}  // namespace cliffless::cuda
