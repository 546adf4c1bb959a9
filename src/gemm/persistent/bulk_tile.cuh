// Moves a block tile of c by TMA, which leaves the schedulers to the warps that multiply. A thread
// takes a row, or the whole block tile if that is contiguous, and moves its ragged ends by
// elements.
#pragma once

#include "device/copy/block_tile.cuh"
#include "device/ptx/async_copy.cuh"
#include "device/ptx/barrier.cuh"
#include "device/ptx/bulk_copy.cuh"

namespace cliffless::cuda {

/// The block tile's rows are contiguous.
template <class T>
class BulkTileMover {
 public:
  __device__ BulkTileMover(const plan::BlockTile& block_tile, SharedAddress buffer,
                           GlobalAddress corner, int rows, int cols)
      : block_tile_(block_tile),
        global_(corner),
        shared_(in_shared(block_tile, buffer, corner).origin),
        segments_(block_tile.copy == plan::BlockTile::Copy::bulk ? 1 : rows),
        segment_bytes_((rows - segments_) * block_tile.line_pitch + cols * bytes) {}

  __device__ SharedAddress origin() const { return shared_; }

  /// The ends have landed when it returns. The rest counts towards the barrier.
  __device__ void load(ptx::Barrier barrier) const {
    for_each_part([&](SharedAddress shared, GlobalAddress global,
                      int count) { ptx::bulk_load(shared, global, count, barrier.address); },
                  ptx::copy_async<T>);
    ptx::wait_for_async_copies();
  }

  /// Returns once this thread's part has left shared memory.
  __device__ void store() const {
    for_each_part([](SharedAddress shared, GlobalAddress global,
                     int count) { ptx::bulk_store(global, shared, count); },
                  [](SharedAddress shared, GlobalAddress global) {
                    element_at<T>(global) = element_at<T>(shared);
                  });
    ptx::wait_for_bulk_stores();
  }

 private:
  static constexpr int bytes = sizeof(T);
  static constexpr int vector_bytes = plan::vector_bytes;

  template <class MoveVectors, class MoveElement>
  __device__ void for_each_part(const MoveVectors& move_vectors,
                                const MoveElement& move_element) const {
#pragma unroll 1
    for (int segment = threadIdx.x; segment < segments_; segment += blockDim.x) {
      const SharedAddress shared = shared_ + segment * block_tile_.line_pitch;
      const GlobalAddress global = global_ + segment * block_tile_.line_stride;
      const int first = min(static_cast<int>(-global % vector_bytes), segment_bytes_);
      const int end = segment_bytes_ - (segment_bytes_ - first) % vector_bytes;
      if (end > first) move_vectors(shared + first, global + first, end - first);
#pragma unroll
      for (int at = 0; at < vector_bytes - bytes; at += bytes) {
        if (at < first) move_element(shared + at, global + at);
        if (end + at < segment_bytes_) move_element(shared + end + at, global + end + at);
      }
    }
  }

  const plan::BlockTile& block_tile_;
  GlobalAddress global_;
  SharedAddress shared_;
  int segments_, segment_bytes_;
};

}  // namespace cliffless::cuda
