// cuBLAS, loaded when first needed, so that programs start on a machine without it.
#pragma once

#include <cublas_v2.h>
#include <dlfcn.h>

#include <optional>
#include <string>

#include "cliffless/types.hpp"
#include "support/fail.hpp"

namespace cliffless {

struct CublasLibrary {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasGetStatusString) status_string;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasSetWorkspace_v2) set_workspace;
  decltype(&cublasSetPointerMode_v2) set_pointer_mode;
  decltype(&cublasSetMathMode) set_math_mode;
  decltype(&cublasGemmEx_64) gemm;
  decltype(&cublasGemmStridedBatchedEx_64) gemm_strided_batched;
  decltype(&cublasGemmBatchedEx_64) gemm_batched;

  /// Null if it is not installed. A copy that the process already has is the one used.
  static const CublasLibrary* get() {
    static const std::optional<CublasLibrary> library = load();
    return library ? &*library : nullptr;
  }

  /// `action` completes "cuBLAS could not ...".
  void check(cublasStatus_t status, const char* action) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Status::out_of_memory : Status::device_error,
         "cuBLAS could not {}: {}", action, status_string(status));
  }

  static cudaDataType data_type(Type type) {
    if (size_of(type) == 2) return type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF;
    return type == Type::f32 ? CUDA_R_32F : CUDA_R_64F;
  }

  static cublasComputeType_t compute_type(Type type) {
    return type == Type::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  }

 private:
  static std::optional<CublasLibrary> load() {
    const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
    void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr)
      handle = dlopen((CLIFFLESS_TOOLKIT_LIBRARIES "/" + name).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) return std::nullopt;

    CublasLibrary library{};
    const auto bind = [handle]<class Function>(Function& function, const char* symbol) {
      function = reinterpret_cast<Function>(dlsym(handle, symbol));
      return function != nullptr;
    };
    const bool complete = bind(library.create, "cublasCreate_v2") &&
                          bind(library.status_string, "cublasGetStatusString") &&
                          bind(library.set_stream, "cublasSetStream_v2") &&
                          bind(library.set_workspace, "cublasSetWorkspace_v2") &&
                          bind(library.set_pointer_mode, "cublasSetPointerMode_v2") &&
                          bind(library.set_math_mode, "cublasSetMathMode") &&
                          bind(library.gemm, "cublasGemmEx_64") &&
                          bind(library.gemm_strided_batched, "cublasGemmStridedBatchedEx_64") &&
                          bind(library.gemm_batched, "cublasGemmBatchedEx_64");
    return complete ? std::optional(library) : std::nullopt;
  }
};

}  // namespace cliffless
