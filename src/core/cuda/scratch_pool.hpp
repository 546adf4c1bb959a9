// The library's own scratch memory in one CUDA context. With no context of ours left, it keeps
// idle_pool_bytes and arena_bytes at most.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>

namespace cliffless::cuda {

/// One mapping of the driver's. To map it anew after each wait would cost a call over 100 µs.
inline constexpr std::size_t idle_pool_bytes = std::size_t{32} << 20;

/// With the idle pool and 18 MiB of kernels, it must stay within the 64 MiB that we may keep.
inline constexpr std::size_t arena_bytes = std::size_t{8} << 20;

class ScratchPool {
 public:
  /// A part of the arena, which stays with one stream: an allocation from the pool puts about a
  /// microsecond between a call's kernels and the next call's. It is never freed, since that would
  /// need a wait for a stream that may be gone.
  struct Slot {
    char* data = nullptr;
    std::size_t bytes = 0;
    std::atomic<bool> is_taken = false;  ///< by a call that is still queueing its work
  };

  explicit ScratchPool(int ordinal);
  ScratchPool(const ScratchPool&) = delete;
  ScratchPool& operator=(const ScratchPool&) = delete;
  ~ScratchPool();

  /// Some drivers have no pools.
  [[nodiscard]] bool exists() const { return pool_ != nullptr; }

  /// Null if another call has the stream's slot, or the arena has no room. Whoever gets it clears
  /// `is_taken`. The stream is not being captured.
  Slot* take_slot(std::size_t bytes, cudaStream_t stream);

  /// For cudaFreeAsync.
  void* allocate(std::size_t bytes, cudaStream_t stream);

  /// The pool keeps what its users have reserved, and gives the rest back when it is idle.
  void reserve(std::size_t bytes);
  void unreserve(std::size_t bytes) noexcept;

  /// For after the end of its CUDA context, which a pool outlives.
  void give_all_back() noexcept;

  /// CUDA keeps what graphs have allocated, also after they are destroyed.
  void trim_graph_memory() const noexcept;

 private:
  void keep(std::size_t bytes) noexcept;

  int ordinal_;
  cudaMemPool_t pool_ = nullptr;
  std::mutex mutex_;
  std::size_t reserved_bytes_ = 0;
  char* arena_ = nullptr;  ///< ends with the CUDA context
  char* arena_top_ = nullptr;
  std::map<unsigned long long, Slot> slots_;  ///< by the stream's id
};

}  // namespace cliffless::cuda
