// One form for all the calls that the drop-in takes over.
#pragma once

#include <cublas_v2.h>

#include <atomic>
#include <functional>
#include <optional>
#include <span>

#include "cliffless/types.hpp"
#include "shape.hpp"

namespace cliffless::dropin {

struct Call {
  Shape shape = {};
  void* handle = nullptr;  ///< of cuBLAS, cuBLASLt or cuSOLVER
  const void* alpha = nullptr;
  const void* beta = nullptr;
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  const void* bias = nullptr;
  const void* pivots = nullptr;
  const void* values = nullptr;  ///< eigenvalues
  int* info = nullptr;
  bool has_device_scalars = false;
  cudaStream_t stream = nullptr;
  std::optional<std::span<char>> workspace = {};  ///< if it brings one in place of the handle's
  std::optional<Reason> obstacle = {};            ///< the first that its reader met

  void object(Reason reason) { obstacle = obstacle.value_or(reason); }
};

/// Once the program has asked that of syevj. No function tells of which settings it is true.
inline std::atomic<bool> wants_unsorted_eigenvalues = false;

// cuBLAS's enumerations come as numbers, since a program may pass any.

/// As in Shape::type.
std::uint8_t type_of_data(int data_type);

/// As in Shape::ops.
char letter_of(int operation, std::uint8_t type);

/// From the data types of A, B and C, and the compute type.
void read_types(Call& call, std::array<int, 3> data_types, int compute);

/// Makes the call in the program's own cuBLAS, with this in place of C.
using Forward = std::function<cublasStatus_t(const void* c)>;

/// What else speaks against our serving it. That is too slow to find out for every call.
using LastCheck = std::function<std::optional<Reason>()>;

/// What its arguments alone say against our serving it.
std::optional<Reason> obstacle_in(const Call& call);

}  // namespace cliffless::dropin
