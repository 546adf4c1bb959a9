#pragma once

#include "support/cublas_library.hpp"

namespace cliffless::cuda {

/// A cuBLAS handle for the current device, lent to one thread while this object lives.
class BorrowedHandle {
 public:
  BorrowedHandle(const CublasLibrary& cublas, int device);
  BorrowedHandle(const BorrowedHandle&) = delete;
  BorrowedHandle& operator=(const BorrowedHandle&) = delete;
  ~BorrowedHandle();

  [[nodiscard]] cublasHandle_t get() const { return handle_; }

 private:
  int device_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace cliffless::cuda
