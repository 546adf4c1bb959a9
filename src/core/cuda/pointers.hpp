#pragma once

#include "core/cuda/device.hpp"

namespace cliffless::cuda {

/// A kernel would fault on memory that it cannot reach, and take the CUDA context with it. This
/// looks from the current CUDA context, and names `argument`.`field` in its errors.
struct PointerCheck {
  const Device& device;
  cudaStream_t stream;

  /// Refuses ordinary host memory, and another GPU's without peer access.
  void require_accessible(const void* pointer, const char* argument, const char* field) const;

  /// Ordinary host memory, even where the GPU can reach it.
  bool is_pageable(const void* pointer, const char* argument, const char* field) const;

  /// Pageable or pinned. Refuses another GPU's memory without peer access.
  bool is_in_host_memory(const void* pointer, const char* argument, const char* field) const;

 private:
  cudaMemoryType type_of(const void* pointer, const char* argument, const char* field) const;
};

}  // namespace cliffless::cuda
