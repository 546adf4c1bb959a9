#include "core/cuda/launch.hpp"

#include "core/cuda/check.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {

void launch_untyped(const void* kernel, const Grid& grid, cudaStream_t stream, void** arguments) {
  if (grid.blocks > plan::max_blocks)
    refuse("the call needs {} blocks, past CUDA's limit", grid.blocks);
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = static_cast<unsigned>(grid.blocks),
                                  .blockDim = static_cast<unsigned>(grid.threads),
                                  .dynamicSmemBytes = static_cast<std::size_t>(grid.shared_bytes),
                                  .stream = stream,
                                  .attrs = &overlap,
                                  .numAttrs = grid.overlaps ? 1U : 0U};
  check(cudaLaunchKernelExC(&config, kernel, arguments), "launch a kernel");
}

}  // namespace cliffless::cuda
