// What we keep for each of the program's cuBLAS handles, until it destroys that handle.
#pragma once

#include <cublas_v2.h>

#include <memory>
#include <mutex>

#include "server.hpp"

namespace cliffless::dropin {

struct HandleState {
  /// Held through a call, also one that is forwarded: threads may share a handle and its workspace,
  /// and their kernels must not take turns.
  std::mutex mutex;
  Server server;
};

/// Made at the first call.
std::shared_ptr<HandleState> state_of(cublasHandle_t handle);

/// Null if there was none. A later handle may get the same address.
std::shared_ptr<HandleState> forget(cublasHandle_t handle);

}  // namespace cliffless::dropin
