#include "core/cuda/scratch.hpp"

#include <algorithm>

#include "core/cuda/check.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {

ScratchSource::~ScratchSource() {
  if (reserved_bytes_ > 0) pool_.unreserve(reserved_bytes_);
  if (has_allocated_in_graph_) pool_.trim_graph_memory();
}

std::size_t ScratchSource::limit(std::size_t most) const {
  if (context_.workspace != nullptr) return std::min(context_.workspace_bytes, most);
  return context_.allocator.allocate != nullptr || pool_.exists() ? most : 0;
}

void ScratchSource::reserve(std::size_t bytes) {
  bytes = round_up(bytes, idle_pool_bytes);
  const std::scoped_lock lock(mutex_);
  if (bytes <= reserved_bytes_) return;
  pool_.reserve(bytes - reserved_bytes_);
  reserved_bytes_ = bytes;
}

Scratch::Scratch(ScratchSource& source, std::size_t bytes, Workspace workspace)
    : source_(source), bytes_(bytes) {
  if (bytes == 0) return;
  const cliffless_context_options& context = source.context_;
  if (context.workspace != nullptr && workspace == Workspace::serves) {
    // Or the kernels of two threads' calls could take turns on the stream.
    workspace_lock_ = std::unique_lock(source.mutex_);
    data_ = static_cast<char*>(context.workspace);
  } else if (const cliffless_allocator& from = context.allocator; from.allocate != nullptr) {
    data_ = static_cast<char*>(from.allocate(from.user, bytes, context.stream));
    if (data_ == nullptr)
      fail(Status::out_of_memory, "the context's allocator has no {} bytes of scratch memory",
           bytes);
  } else {
    take_from_pool();
  }
}

void Scratch::take_from_pool() {
  ScratchPool& pool = source_.pool_;
  if (!pool.exists())
    fail(Status::out_of_memory, "this driver has no memory pools: give the context an allocator");
  // In a graph the allocation is a node, whose memory is not the pool's.
  if (is_captured(source_.stream())) {
    source_.has_allocated_in_graph_ = true;
  } else {
    slot_ = pool.take_slot(bytes_, source_.stream());
    if (slot_ == nullptr) source_.reserve(bytes_);
  }
  data_ =
      slot_ != nullptr ? slot_->data : static_cast<char*>(pool.allocate(bytes_, source_.stream()));
}

Scratch::~Scratch() {
  if (data_ == nullptr || workspace_lock_.owns_lock()) return;
  const cliffless_allocator& allocator = source_.context_.allocator;
  if (slot_ != nullptr) {
    slot_->is_taken = false;
  } else if (allocator.release != nullptr) {
    allocator.release(allocator.user, data_, bytes_, source_.stream());
  } else {
    // This fails only on a stream that is already broken, which its owner will hear of.
    cudaFreeAsync(data_, source_.stream());
  }
}

bool is_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "ask whether the stream is being captured");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace cliffless::cuda
