#pragma once

#include <cuda_runtime_api.h>

#include "plan/device_facts.hpp"

namespace cliffless::cuda {

/// What the process keeps for one GPU, from its first use on.
struct Device {
  int ordinal = 0;
  plan::DeviceFacts facts;
  bool reads_pageable_memory = false;
  bool overlaps_launches = false;
  const float* one = nullptr;            ///< a 1 in its memory
  cudaMemPool_t scratch_pool = nullptr;  ///< null where the driver has no pools
  cudaMemPool_t large_pool = nullptr;    ///< for scratch memory that grows with the operands
};

/// Takes an ordinal or CLIFFLESS_CURRENT_DEVICE. Throws Status::no_device, with the cause.
const Device& open_device(int ordinal);

/// Refuses ordinary host memory, on which a kernel would fault and take the CUDA context with it.
void check_accessible(const Device& device, const void* pointer, const char* argument,
                      const char* field);

int device_attribute(cudaDeviceAttr attribute, int ordinal);

}  // namespace cliffless::cuda
