#include "core/cuda/device.hpp"

#include "core/backend.hpp"
#include "core/cuda/check.hpp"
#include "gemm/cublas/cuda/scalars.hpp"
#include "gemm/direct/launch.hpp"
#include "gemm/gemv/launch.hpp"
#include "gemm/general/launch.hpp"
#include "gemm/packed/launch.hpp"
#include "gemm/skinny/launch.hpp"
#include "gemm/split/launch.hpp"
#include "gemm/split_k/launch.hpp"
#include "gemm/staged/launch.hpp"
#include "modular/cuda/launch.hpp"
#include "permute/launch.hpp"
#include "support/environment.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

/// Loading a kernel can wait for the whole device, so it happens here and not in a later call.
/// Returns the instruction set that they were compiled for.
int load_kernels(int ordinal) {
  const std::string loading =
      fmt::format("load this build's kernels on CUDA device {}, which is sm_{}{}", ordinal,
                  device_attribute(cudaDevAttrComputeCapabilityMajor, ordinal),
                  device_attribute(cudaDevAttrComputeCapabilityMinor, ordinal));
  const int shared_limit = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal);
  cudaFuncAttributes attributes{};
  for (const auto& kernels :
       {all_staged_kernels(), all_scalar_kernels(), all_gemv_kernels(), all_skinny_kernels(),
        all_split_k_kernels(), all_modular_kernels(), all_general_kernels(), all_tiled_transposes(),
        all_element_transposes(), all_packing_kernels(), all_direct_kernels(),
        all_split_kernels()}) {
    for (const void* kernel : kernels) {
      check(cudaFuncGetAttributes(&attributes, kernel), loading);
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 shared_limit - static_cast<int>(attributes.sharedSizeBytes)),
            "raise a kernel's shared-memory limit");
    }
  }
  return attributes.ptxVersion;
}

}  // namespace

Device prepare_device(int ordinal) {
  plan::Card card{
      .architecture = load_kernels(ordinal),
      .multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, ordinal),
      .shared_bytes_per_block = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
      .shared_bytes_per_multiprocessor =
          device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
      .has_warpgroup_products = has_split_kernel()};
  card.plans_for_latency = card.architecture == 90 && !environment_flag("CLIFFLESS_THROUGHPUT");
  if (environment_flag("CLIFFLESS_PORTABLE")) card = plan::portable(card);
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "query the driver");
  constexpr int first_to_capture_overlap = 12030;  // in a graph
  return {.ordinal = ordinal,
          .card = card,
          .reads_pageable_memory = device_attribute(cudaDevAttrPageableMemoryAccess, ordinal) != 0,
          .overlaps_launches = card.architecture >= 90 && driver >= first_to_capture_overlap};
}

int device_attribute(cudaDeviceAttr attribute, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "query the device");
  return value;
}

int device_count() noexcept {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void require_device(int ordinal) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
    fail(Status::no_device, "no CUDA device can be used: {}",
         has_driver ? cudaGetErrorString(status) : "no NVIDIA driver is installed");
  }
  if (ordinal >= count) {
    fail(Status::no_device, "there is no CUDA device {}: this machine has {}", ordinal, count);
  }
}

}  // namespace cliffless::cuda
