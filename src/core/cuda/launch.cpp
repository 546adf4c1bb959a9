#include "core/cuda/launch.hpp"

#include <atomic>

#include "core/cuda/check.hpp"
#include "core/cuda/device.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

std::atomic<bool> prepares_at_launch = false;

/// Of the 48 KiB that any kernel may have, the rest is left for its static variables.
constexpr int always_allowed_bytes = 32 << 10;

}  // namespace

void allow_all_shared_memory(const void* kernel, int ordinal) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  const int most = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal) -
                   static_cast<int>(attributes.sharedSizeBytes);
  if (attributes.maxDynamicSharedSizeBytes == most) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
        "raise a kernel's shared-memory limit");
}

void prepare_kernels_at_launch() { prepares_at_launch = true; }

void launch_untyped(const void* kernel, const Grid& grid, cudaStream_t stream, void** arguments) {
  if (grid.blocks > plan::max_blocks)
    refuse("the call needs {} blocks, past CUDA's limit", grid.blocks);
  if (grid.shared_bytes > always_allowed_bytes && (prepares_at_launch || !grid.is_preloaded)) {
    int ordinal = 0;
    check(cudaGetDevice(&ordinal), "find the current device");
    allow_all_shared_memory(kernel, ordinal);
  }
  cudaLaunchAttribute attributes[2] = {};
  unsigned count = 0;
  if (grid.overlaps) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.cluster_blocks > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(grid.cluster_blocks), 1, 1};
  }
  const cudaLaunchConfig_t config{.gridDim = static_cast<unsigned>(grid.blocks),
                                  .blockDim = dim3(grid.threads, grid.teams),
                                  .dynamicSmemBytes = static_cast<std::size_t>(grid.shared_bytes),
                                  .stream = stream,
                                  .attrs = attributes,
                                  .numAttrs = count};
  check(cudaLaunchKernelExC(&config, kernel, arguments), "launch a kernel");
}

}  // namespace cliffless::cuda
