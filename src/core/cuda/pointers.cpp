#include "core/cuda/pointers.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "core/cuda/check.hpp"
#include "core/cuda/scratch.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

bool is_out_of_hosts_reach(const void* pointer) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(pointer), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

}  // namespace

void PointerCheck::require_accessible(const void* pointer, const char* argument,
                                      const char* field) const {
  if (pointer == nullptr) return;
  if (type_of(pointer, argument, field) == cudaMemoryTypeUnregistered &&
      !device.reads_pageable_memory) {
    refuse("{}.{} is {}, which is not memory that CUDA device {} can reach", argument, field,
           pointer, device.ordinal);
  }
}

bool PointerCheck::is_pageable(const void* pointer, const char* argument, const char* field) const {
  return pointer != nullptr && type_of(pointer, argument, field) == cudaMemoryTypeUnregistered;
}

bool PointerCheck::is_in_host_memory(const void* pointer, const char* argument,
                                     const char* field) const {
  if (pointer == nullptr) return false;
  const cudaMemoryType type = type_of(pointer, argument, field);
  return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
}

/// Not remembered: a freed address may come back as memory of another kind.
cudaMemoryType PointerCheck::type_of(const void* pointer, const char* argument,
                                     const char* field) const {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "look up a pointer");
  const bool is_on_another_gpu =
      attributes.type == cudaMemoryTypeDevice && attributes.device != device.ordinal;
  if (is_on_another_gpu && attributes.devicePointer == nullptr) {
    refuse("{}.{} is {}, which is memory of CUDA device {}, and device {} has no peer access to it",
           argument, field, pointer, attributes.device, device.ordinal);
  }
  // What a graph allocates is only an address until the graph runs.
  const bool is_the_graphs = attributes.type == cudaMemoryTypeUnregistered && is_captured(stream) &&
                             is_out_of_hosts_reach(pointer);
  return is_the_graphs ? cudaMemoryTypeDevice : attributes.type;
}

}  // namespace cliffless::cuda
