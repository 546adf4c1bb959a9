#include "core/cuda/device.hpp"

#include <array>

#include "core/backend.hpp"
#include "core/cuda/check.hpp"
#include "core/cuda/driver.hpp"
#include "core/cuda/launch.hpp"
#include "gemm/algorithm.hpp"
#include "gemm/cublas/launch.hpp"
#include "gemm/split/launch.hpp"
#include "gemm/split_k/launch.hpp"
#include "modular/cuda/launch.hpp"
#include "permute/launch.hpp"
#include "support/environment.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

/// Loading a kernel can wait for the whole device, so it happens here and not in a later call. But
/// compiling them all from PTX would take minutes, so those are left to their first launch. Returns
/// the instruction set that they were compiled for.
int load_kernels(int ordinal) {
  cudaFuncAttributes first{};
  check(cudaFuncGetAttributes(&first, all_scalar_kernels().front()),
        fmt::format("load this build's kernels on CUDA device {}, which is sm_{}", ordinal,
                    compute_capability(ordinal)));
  if (first.binaryVersion != first.ptxVersion) {
    prepare_kernels_at_launch();
    return first.ptxVersion;
  }
  std::vector lists = {all_split_k_kernels(), all_modular_kernels(), all_tiled_transposes(),
                       all_element_transposes(), all_box_kernels()};
  for (const plan::Algorithm* algorithm : plan::algorithms()) lists.push_back(algorithm->kernels());
  for (const auto& kernels : lists) {
    for (const void* kernel : kernels) allow_all_shared_memory(kernel, ordinal);
  }
  return first.ptxVersion;
}

plan::Rates rates_of(int ordinal) {
  const auto attribute = [ordinal](cudaDeviceAttr which) {
    return std::max(1.0, 1.0 * device_attribute(which, ordinal));
  };
  const double f32_fmas = compute_capability(ordinal) <= 80 ? 64 : 128;
  // The clocks are in kHz. Memory moves its bus's width twice in a cycle.
  return {
      attribute(cudaDevAttrMemoryClockRate) / 1e3 * attribute(cudaDevAttrGlobalMemoryBusWidth) / 4,
      attribute(cudaDevAttrClockRate) / 1e3, f32_fmas,
      f32_fmas / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)};
}

std::string name_of(int ordinal) {
  std::array<char, 256> name{};
  check(driver().device_name(name.data(), name.size() - 1, ordinal), "query the device");
  return name.data();
}

}  // namespace

Device prepare_device(int ordinal) {
  const int instruction_set = load_kernels(ordinal);
  plan::Card card{
      .instruction_set = instruction_set,
      .multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, ordinal),
      .shared_bytes_per_block = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
      .shared_bytes_per_multiprocessor =
          device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, ordinal),
      .rates = rates_of(ordinal)};
  card.has_warpgroup_products = card.has_bulk_copies() && has_split_kernel();
  std::string code =
      fmt::format("sm_{}{}", instruction_set, card.has_warpgroup_products ? "a" : "");
  if (environment_flag("CLIFFLESS_PORTABLE")) {
    card = plan::portable(card);
    code += " with portable plans";
  }
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "query the driver");
  constexpr int first_to_capture_overlap = 12030;  // in a graph
  return {.ordinal = ordinal,
          .kind = fmt::format("{}, {} SMs, {}", name_of(ordinal), card.multiprocessors, code),
          .card = card,
          .reads_pageable_memory = device_attribute(cudaDevAttrPageableMemoryAccess, ordinal) != 0,
          .overlaps_launches = card.instruction_set >= 90 && driver >= first_to_capture_overlap};
}

int compute_capability(int ordinal) {
  return 10 * device_attribute(cudaDevAttrComputeCapabilityMajor, ordinal) +
         device_attribute(cudaDevAttrComputeCapabilityMinor, ordinal);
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
