// A CUDA driver whose device memory is the host's. Any stream can be captured, to no effect.
#include <cuda.h>

#include <cstdlib>
#include <cstring>

struct CUstream_st {  // NOLINT(readability-identifier-naming)
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
};

namespace {

thread_local CUcontext current = nullptr;

void* on_host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

template <class T>
CUresult assign(T& to, T value) {
  to = value;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return assign(current, context); }
CUresult cuCtxGetDevice(CUdevice* device) { return assign(*device, 0); }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return assign(*context, reinterpret_cast<CUcontext>(1));
}

CUresult cuCtxGetId(CUcontext /*context*/, unsigned long long* id) {
  *id = reinterpret_cast<unsigned long long>(current);
  return current != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return assign(*stream, new CUstream_st);
}

CUresult cuStreamSynchronize(CUstream /*stream*/) { return CUDA_SUCCESS; }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return assign(stream->capture, CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return assign(*status, stream != nullptr ? stream->capture : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  return *address != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
  std::free(on_host(address));
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream /*stream*/) {
  std::memset(on_host(to), byte, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(on_host(to), on_host(from), bytes);
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
