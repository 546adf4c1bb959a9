#include "cuda/runtime/scratch.hpp"

#include <algorithm>

#include "cuda/runtime/check.hpp"
#include "plan/cublas_calls.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {

std::size_t scratch_limit(const Device& device, const cliffless_context_options& context,
                          std::size_t most) {
  if (context.workspace != nullptr) return std::min(context.workspace_bytes, most);
  return context.allocator.allocate != nullptr || device.scratch_pool != nullptr ? most : 0;
}

Scratch::Scratch(const Device& device, const cliffless_context_options& context, std::size_t wanted)
    : context_(context), bytes_(wanted) {
  if (context.workspace != nullptr) {
    data_ = context.workspace;
    bytes_ = std::min(wanted, context.workspace_bytes);
  } else if (context.allocator.allocate != nullptr) {
    data_ = context.allocator.allocate(context.allocator.user, wanted, context.stream);
    if (data_ == nullptr) {
      fail(Status::out_of_memory, "the context's allocator has no {} bytes of scratch memory",
           wanted);
    }
  } else if (device.scratch_pool != nullptr) {
    const bool is_large = wanted > plan::cublas_workspace_bytes;
    kept_ = is_large ? nullptr : take_kept_scratch(device, context.stream);
    if (kept_ != nullptr) {
      data_ = kept_->data;
    } else {
      cudaMemPool_t pool = is_large ? device.large_pool : device.scratch_pool;
      check(cudaMallocFromPoolAsync(&data_, wanted, pool, context.stream),
            "allocate scratch memory");
    }
  } else {
    bytes_ = 0;
  }
}

Scratch::~Scratch() {
  if (data_ == nullptr || context_.workspace != nullptr) return;
  if (kept_ != nullptr) {
    kept_->is_taken = false;
  } else if (context_.allocator.release != nullptr) {
    context_.allocator.release(context_.allocator.user, data_, bytes_, context_.stream);
  } else {
    // This fails only on a stream that is already broken, which its owner will hear of.
    cudaFreeAsync(data_, context_.stream);
  }
}

}  // namespace cliffless::cuda
