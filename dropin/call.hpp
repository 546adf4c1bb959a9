// One form for all the calls that the drop-in takes over.
#pragma once

#include <cublas_v2.h>

#include <functional>
#include <optional>

#include "shape.hpp"

namespace cliffless::dropin {

struct Call {
  Shape shape;
  cublasHandle_t handle = nullptr;
  const void* alpha = nullptr;
  const void* beta = nullptr;
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  bool has_usual_modes = true;  ///< the compute type and algorithm, where the call names them
  cudaStream_t stream = nullptr;
};

/// Makes the call in the program's own cuBLAS, with this in place of C.
using Forward = std::function<cublasStatus_t(const void* c)>;

/// What its arguments alone say against our serving it.
std::optional<Reason> obstacle_in(const Call& call);

}  // namespace cliffless::dropin
