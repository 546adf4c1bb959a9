// A driver with one nameless card, all of whose attributes are 8.
#include <cuda.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice) {
  *value = 8;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char*, int, CUdevice) { return CUDA_SUCCESS; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
