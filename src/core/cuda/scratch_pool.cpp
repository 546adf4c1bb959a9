#include "core/cuda/scratch_pool.hpp"

#include <algorithm>

#include "core/cuda/check.hpp"
#include "core/cuda/device.hpp"
#include "core/cuda/relaxed_capture.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::cuda {

ScratchPool::ScratchPool(int ordinal) : ordinal_(ordinal) {
  if (device_attribute(cudaDevAttrMemoryPoolsSupported, ordinal) == 0) return;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  check(cudaMemPoolCreate(&pool_, &properties), "create a memory pool");
  // Or, short of memory, it would make one stream wait for another that may never go on.
  int may_join_streams = 0;
  driver().set_pool_attribute(pool_, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
                              &may_join_streams);
  keep(idle_pool_bytes);
}

ScratchPool::~ScratchPool() {
  const RelaxedCapture relaxed;
  if (exists()) driver().destroy_pool(pool_);
}

ScratchPool::Slot* ScratchPool::take_slot(std::size_t bytes, cudaStream_t stream) {
  constexpr std::size_t granularity = 256 << 10;
  bytes = round_up(bytes, granularity);
  if (bytes > arena_bytes) return nullptr;
  unsigned long long id = 0;  // unlike its handle, never that of a later stream
  check(cudaStreamGetId(stream, &id), "identify the stream");

  const std::scoped_lock lock(mutex_);
  if (arena_ == nullptr) {
    void* arena = nullptr;
    check(cudaMalloc(&arena, arena_bytes), "allocate scratch memory");
    arena_ = arena_top_ = static_cast<char*>(arena);
  }
  const auto found = slots_.find(id);
  Slot* slot = found != slots_.end() ? &found->second : nullptr;
  if (slot != nullptr && slot->is_taken) return nullptr;
  if (slot == nullptr || slot->bytes < bytes) {
    // The topmost slot grows in place.
    char* start =
        slot != nullptr && slot->data + slot->bytes == arena_top_ ? slot->data : arena_top_;
    if (start - arena_ + bytes > arena_bytes) return nullptr;
    slot = &slots_[id];
    slot->data = start;
    slot->bytes = bytes;
    arena_top_ = start + bytes;
  }
  slot->is_taken = true;
  return slot;
}

void* ScratchPool::allocate(std::size_t bytes, cudaStream_t stream) {
  void* data = nullptr;
  check(cudaMallocFromPoolAsync(&data, bytes, pool_, stream), "allocate scratch memory");
  return data;
}

void ScratchPool::reserve(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  reserved_bytes_ += bytes;
  keep(std::max(reserved_bytes_, idle_pool_bytes));
}

void ScratchPool::unreserve(std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  reserved_bytes_ -= bytes;
  keep(std::max(reserved_bytes_, idle_pool_bytes));
}

void ScratchPool::give_all_back() noexcept {
  if (exists()) keep(0);
}

void ScratchPool::trim_graph_memory() const noexcept {
  const RelaxedCapture relaxed;
  driver().trim_graph_memory(ordinal_);
}

/// What is idle goes back now, and what is still in use at the first wait after its work.
void ScratchPool::keep(std::size_t bytes) noexcept {
  const RelaxedCapture relaxed;
  cuuint64_t threshold = bytes;
  driver().set_pool_attribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
  driver().trim_pool(pool_, bytes);
}

}  // namespace cliffless::cuda
