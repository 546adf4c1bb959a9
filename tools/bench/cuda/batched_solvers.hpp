// The batched factorisations and solves of cuBLAS and cuSOLVER.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "bench/peer.hpp"

namespace cliffless::bench {

class BatchedSolvers {
 public:
  /// Throws Error if they cannot take the case.
  void run(const LinalgOperands& operands, cublasHandle_t blas, Stream stream);

 private:
  void find_eigenvalues(const LinalgOperands& operands, Stream stream);
  cusolverDnHandle_t solver(Stream stream);

  /// `name` has a ? in place of the type's letter.
  void* routine(std::string name, Type type);

  std::map<std::string, void*> routines_;
  std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)> solver_{nullptr, nullptr};
  std::unique_ptr<void, decltype(&cudaFree)> workspace_{nullptr, cudaFree};
  std::size_t workspace_bytes_ = 0;
  std::vector<char> host_workspace_;
};

}  // namespace cliffless::bench
