#include "cuda/runtime/device.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "cuda/batched/launch.hpp"
#include "cuda/cublas/scalars.hpp"
#include "cuda/direct/launch.hpp"
#include "cuda/gemv/launch.hpp"
#include "cuda/general/launch.hpp"
#include "cuda/packing/launch.hpp"
#include "cuda/powmod/launch.hpp"
#include "cuda/runtime/guards.hpp"
#include "cuda/runtime/scratch.hpp"
#include "cuda/skinny/launch.hpp"
#include "cuda/slices/launch.hpp"
#include "cuda/split/launch.hpp"
#include "cuda/transpose/launch.hpp"
#include "plan/backend.hpp"
#include "plan/cublas_calls.hpp"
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
        all_slice_kernels(), all_modular_kernels(), all_general_kernels(), all_tiled_transposes(),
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

/// Past `kept_bytes`, every synchronisation hands memory back, and the next call maps it anew.
cudaMemPool_t create_pool(int ordinal, std::uint64_t kept_bytes) {
  if (device_attribute(cudaDevAttrMemoryPoolsSupported, ordinal) == 0) return nullptr;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "configure the memory pool");
  return pool;
}

Device probe(int ordinal) {
  const RelaxedCapture relaxed;
  const CurrentDevice current(ordinal);
  plan::DeviceFacts facts{
      .architecture = load_kernels(ordinal),
      .multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, ordinal),
      .shared_bytes_per_block = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
      .shared_bytes_per_multiprocessor =
          device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
      .has_warpgroup_products = has_split_kernel()};
  facts.plans_for_latency = facts.architecture == 90 && !environment_flag("CLIFFLESS_THROUGHPUT");
  if (environment_flag("CLIFFLESS_PORTABLE")) facts = plan::portable(facts);
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "query the driver");
  constexpr int first_to_capture_overlap = 12030;  // in a graph
  return {.ordinal = ordinal,
          .facts = facts,
          .reads_pageable_memory = device_attribute(cudaDevAttrPageableMemoryAccess, ordinal) != 0,
          .overlaps_launches = facts.architecture >= 90 && driver >= first_to_capture_overlap,
          .one = address_of_one(),
          .scratch_pool = create_pool(ordinal, 8 * plan::cublas_workspace_bytes),
          .large_pool = create_pool(ordinal, std::numeric_limits<std::uint64_t>::max())};
}

}  // namespace

int device_attribute(cudaDeviceAttr attribute, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "query the device");
  return value;
}

int device_count() noexcept {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

const Device& open_device(int ordinal) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
    fail(Status::no_device, "no CUDA device can be used: {}",
         has_driver ? cudaGetErrorString(status) : "no NVIDIA driver is installed");
  }
  if (ordinal == CLIFFLESS_CURRENT_DEVICE)
    check(cudaGetDevice(&ordinal), "find the current device");
  if (ordinal >= count) {
    fail(Status::no_device, "there is no CUDA device {}: this machine has {}", ordinal, count);
  }

  static std::mutex mutex;
  // Never destroyed: a context may outlive static objects.
  static auto& devices = *new std::map<int, Device>;
  const std::scoped_lock lock(mutex);
  auto found = devices.find(ordinal);
  if (found == devices.end()) found = devices.emplace(ordinal, probe(ordinal)).first;
  return found->second;
}

void check_accessible(const Device& device, const void* pointer, const char* argument,
                      const char* field) {
  if (pointer == nullptr || device.reads_pageable_memory) return;
  // Asking the driver would be a large part of a small call, so remember where device memory was.
  constexpr int page_bits = 21;
  thread_local std::array<std::uintptr_t, 31> device_pages{};
  const std::uintptr_t page = (reinterpret_cast<std::uintptr_t>(pointer) >> page_bits) + 1;
  std::uintptr_t& remembered = device_pages[page % device_pages.size()];
  if (remembered == page) return;

  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "look up a pointer");
  if (attributes.type == cudaMemoryTypeDevice) remembered = page;
  if (attributes.type == cudaMemoryTypeUnregistered) {
    refuse("{}.{} is {}, which is not memory that CUDA device {} can reach", argument, field,
           pointer, device.ordinal);
  }
}

}  // namespace cliffless::cuda
