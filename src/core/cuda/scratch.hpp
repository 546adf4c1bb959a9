#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>

#include "cliffless/cliffless.h"
#include "core/card.hpp"
#include "core/cuda/scratch_pool.hpp"

namespace cliffless::cuda {

/// Where one of our contexts gets scratch memory: from its workspace, its allocator, or the pool,
/// which keeps enough for its largest call while it lives.
class ScratchSource {
 public:
  ScratchSource(ScratchPool& pool, const cliffless_context_options& context)
      : pool_(pool), context_(context) {}
  ScratchSource(const ScratchSource&) = delete;
  ScratchSource& operator=(const ScratchSource&) = delete;
  ~ScratchSource();

  /// How much of `most` a call can get.
  [[nodiscard]] std::size_t limit(std::size_t most = plan::max_scratch_bytes) const;

  [[nodiscard]] cudaStream_t stream() const { return context_.stream; }

 private:
  friend class Scratch;

  void reserve(std::size_t bytes);

  ScratchPool& pool_;
  cliffless_context_options context_;
  std::mutex mutex_;  ///< for the workspace, and for reserved_bytes_
  std::size_t reserved_bytes_ = 0;
  std::atomic<bool> has_allocated_in_graph_ = false;
};

/// Device memory for the work that is queued on the context's stream while this object lives. A
/// call has one at a time, and holds a RelaxedCapture.
class Scratch {
 public:
  enum class Workspace { serves, is_passed_over };

  /// `bytes` may be 0. It is within the source's limit, unless the workspace is passed over.
  Scratch(ScratchSource& source, std::size_t bytes, Workspace workspace = Workspace::serves);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::span<char> span() const { return {data_, bytes_}; }

 private:
  void take_from_pool();

  ScratchSource& source_;
  std::unique_lock<std::mutex> workspace_lock_;
  ScratchPool::Slot* slot_ = nullptr;
  char* data_ = nullptr;
  std::size_t bytes_;
};

bool is_captured(cudaStream_t stream);

}  // namespace cliffless::cuda
