#include "cuda/runtime/kept_scratch.hpp"

#include <map>
#include <mutex>

#include "cuda/runtime/check.hpp"
#include "plan/cublas_calls.hpp"

namespace cliffless::cuda {

KeptScratch* take_kept_scratch(const Device& device, cudaStream_t stream) {
  constexpr std::size_t most_streams = 4;
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(stream, &capture), "ask whether the stream is being captured");
  if (capture != cudaStreamCaptureStatusNone) return nullptr;
  unsigned long long id = 0;  // unlike its handle, never that of a later stream
  check(cudaStreamGetId(stream, &id), "identify the stream");

  static std::mutex mutex;
  static auto& by_device = *new std::map<int, std::map<unsigned long long, KeptScratch>>;
  const std::scoped_lock lock(mutex);
  auto& by_stream = by_device[device.ordinal];
  if (!by_stream.contains(id)) {
    if (by_stream.size() == most_streams) return nullptr;
    void* data = nullptr;
    check(cudaMallocFromPoolAsync(&data, plan::cublas_workspace_bytes, device.scratch_pool, stream),
          "allocate scratch memory");
    by_stream[id].data = data;
  }
  KeptScratch& kept = by_stream[id];
  return kept.is_taken.exchange(true) ? nullptr : &kept;
}

}  // namespace cliffless::cuda
