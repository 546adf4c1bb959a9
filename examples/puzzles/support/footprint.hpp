// What a launch takes of the card, even if the kernel is a library's.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "puzzle.hpp"

struct Footprint {
  int threads = 0;
  int registers = 0;     // of each thread
  int local_bytes = 0;   // of each thread: spills, and arrays that are not in registers
  double occupancy = 0;  // the share of the card's threads that registers and shared memory allow
  double filled = 0;     // the share that this launch brings
};

/// The runtime knows only its own program's kernels, so the driver has to be asked. It is not
/// linked, or the program would not start without one.
template <class Function, class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  auto* function = reinterpret_cast<Function*>(dlsym(driver, name));
  if (function == nullptr || function(arguments...) != CUDA_SUCCESS)
    throw std::runtime_error(std::string(name) + " failed");
}

/// Captures the one kernel that `launch` queues on `stream`, and does not run it.
template <class Launch>
Footprint footprint_of(cudaStream_t stream, const Launch& launch) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  launch();
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphNode_t nodes[2] = {};
  std::size_t count = 2;
  check(cudaGraphGetNodes(graph, nodes, &count));
  require(count == 1, "the work is not a single kernel");
  CUDA_KERNEL_NODE_PARAMS kernel{};
  call_driver<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams_v2", nodes[0],
                                                    &kernel);
  check(cudaGraphDestroy(graph));

  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    call_driver<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute", &value, which, kernel.func);
    return value;
  };
  const int block = kernel.blockDimX * kernel.blockDimY * kernel.blockDimZ;
  const int threads = block * kernel.gridDimX * kernel.gridDimY * kernel.gridDimZ;
  int resident_blocks = 0;
  call_driver<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)>(
      "cuOccupancyMaxActiveBlocksPerMultiprocessor", &resident_blocks, kernel.func, block,
      kernel.sharedMemBytes);
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  const double room = device.maxThreadsPerMultiProcessor;
  const double occupancy = resident_blocks * block / room;
  return {.threads = threads,
          .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .occupancy = occupancy,
          .filled = std::min(occupancy, threads / (room * device.multiProcessorCount))};
}
