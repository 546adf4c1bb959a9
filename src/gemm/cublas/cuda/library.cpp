#include "gemm/cublas/cuda/library.hpp"

#include <optional>
#include <string>

#include "support/fail.hpp"
#include "support/shared_library.hpp"

namespace cliffless::cuda {
namespace {

std::optional<CublasLibrary> load(const char* directory) {
  SharedLibrary library(fmt::format("{}libcublasLt.so.{}", directory, CUBLAS_VER_MAJOR).c_str());
  const CublasLibrary all{.create = library["cublasLtCreate"],
                          .status_string = library["cublasLtGetStatusString"],
                          .init_operation = library["cublasLtMatmulDescInit_internal"],
                          .set_in_operation = library["cublasLtMatmulDescSetAttribute"],
                          .init_layout = library["cublasLtMatrixLayoutInit_internal"],
                          .set_in_layout = library["cublasLtMatrixLayoutSetAttribute"],
                          .init_preference = library["cublasLtMatmulPreferenceInit_internal"],
                          .set_in_preference = library["cublasLtMatmulPreferenceSetAttribute"],
                          .choose_algorithm = library["cublasLtMatmulAlgoGetHeuristic"],
                          .matmul = library["cublasLtMatmul"]};
  return library.had_all() ? std::optional(all) : std::nullopt;
}

}  // namespace

const CublasLibrary* CublasLibrary::get() {
  static const std::optional<CublasLibrary> library = [] {
    const auto on_the_path = load("");
    return on_the_path ? on_the_path : load(CLIFFLESS_TOOLKIT_LIBRARIES "/");
  }();
  return library ? &*library : nullptr;
}

void CublasLibrary::check(cublasStatus_t status, const char* action) const {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Status::out_of_memory : Status::device_error,
       "cuBLAS could not {}: {}", action, status_string(status));
}

}  // namespace cliffless::cuda
