#include "bench/cuda/cublas_library.hpp"

#include <cusolver_common.h>
#include <dlfcn.h>

#include <string>

#include "cliffless/error.hpp"

namespace cliffless::bench {
namespace {

void* open_library(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_LAZY);
  return library != nullptr ? library
                            : dlopen((CLIFFLESS_TOOLKIT_LIBRARIES "/" + file).c_str(), RTLD_LAZY);
}

void* find_in(void* library, const char* symbol) {
  void* function = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (function == nullptr) throw Error(Status::no_device, "not installed");
  return function;
}

}  // namespace

void* find_in_cublas(const char* symbol) {
  // dlsym also searches the libraries that this one needs, and cuBLASLt is among them.
  static void* const library = open_library("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR));
  return find_in(library, symbol);
}

void* find_in_cusolver(const char* symbol) {
  static void* const library = open_library("libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR));
  return find_in(library, symbol);
}

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(Status::device_error, CUBLAS_FUNCTION(cublasGetStatusString)(status));
}

cudaDataType cuda_type(Type type) {
  switch (type) {
    case Type::f32: return CUDA_R_32F;
    case Type::f64: return CUDA_R_64F;
    case Type::f16: return CUDA_R_16F;
    case Type::c64: return CUDA_C_32F;
    case Type::c128: return CUDA_C_64F;
    default: return CUDA_R_16BF;
  }
}

cublasComputeType_t compute_type(Type type) {
  return real_of(type) == Type::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

cublasOperation_t cublas_operation(char op) {
  if (op == 'C') return CUBLAS_OP_C;
  return op == 'T' ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace cliffless::bench
