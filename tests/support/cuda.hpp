// The tests' own copy of the CUDA runtime, as any caller of the library would have.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace cliffless::test {

inline void must(cudaError_t status, int line = __builtin_LINE(),
                 const char* file = __builtin_FILE()) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(file) + ':' + std::to_string(line) + ": " +
                           cudaGetErrorString(status));
}

using OwnedStream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

/// A stream that does not wait for the default one.
inline OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// Once the device's work is done.
inline std::int64_t free_bytes() {
  must(cudaDeviceSynchronize());
  std::size_t free = 0;
  std::size_t total = 0;
  must(cudaMemGetInfo(&free, &total));
  return static_cast<std::int64_t>(free);
}

inline bool gpu_reads_pageable_memory() {
  int reads = 0;
  must(cudaDeviceGetAttribute(&reads, cudaDevAttrPageableMemoryAccess, 0));
  return reads != 0;
}

using DeviceMemory = std::unique_ptr<void, decltype(&cudaFree)>;

inline DeviceMemory allocate(std::size_t bytes) {
  void* memory = nullptr;
  must(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

/// Takes all of the card's memory but `spared_bytes`.
inline std::vector<DeviceMemory> fill_card(std::size_t spared_bytes = 0) {
  const DeviceMemory spared = allocate(spared_bytes);
  std::vector<DeviceMemory> hoard;
  for (std::size_t bytes = std::size_t{1} << 36; bytes >= 1 << 20; bytes /= 2) {
    for (void* memory = nullptr; cudaMalloc(&memory, bytes) == cudaSuccess;)
      hoard.emplace_back(memory, cudaFree);
  }
  cudaGetLastError();
  return hoard;
}

using OwnedGraph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

/// What `work` queues on the stream, captured in the strictest mode.
template <class Work>
OwnedGraph capture(cudaStream_t stream, const Work& work) {
  must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    cudaStreamEndCapture(stream, &graph);  // or every later test would fail too
    throw;
  }
  must(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

using ExecutableGraph = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

inline ExecutableGraph instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  must(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return {executable, cudaGraphExecDestroy};
}

/// Runs `work` on another thread while this one captures a graph, and throws if that harms either.
template <class Work>
void beside_a_capture(const Work& work) {
  const OwnedStream stream = make_stream();
  const DeviceMemory target = allocate(1);
  capture(stream.get(), [&] {
    std::async(std::launch::async, work).get();
    must(cudaMemsetAsync(target.get(), 0, 1, stream.get()));
  });
}

}  // namespace cliffless::test
