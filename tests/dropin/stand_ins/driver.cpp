// A CUDA driver whose device memory is the host's. Any stream can be captured, to no effect.
#include <cuda.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

struct CUstream_st {  // NOLINT(readability-identifier-naming)
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
};

namespace {

thread_local CUcontext current = nullptr;
std::atomic<int> primary_holders;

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
CUresult cuCtxGetCurrent(CUcontext* context) { return assign(*context, current); }
CUresult cuCtxGetDevice(CUdevice* device) { return assign(*device, 0); }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  ++primary_holders;
  return assign(*context, reinterpret_cast<CUcontext>(1));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  --primary_holders;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* /*flags*/, int* is_active) {
  return assign(*is_active, primary_holders > 0 ? 1 : 0);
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

extern "C" CUresult cuStreamGetCaptureInfo_v2(  // NOLINT(readability-identifier-naming)
    CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* /*id*/, CUgraph* /*graph*/,
    const CUgraphNode** /*dependencies*/, size_t* /*count*/) {
  return assign(*status, stream != nullptr ? stream->capture : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* /*mode*/) { return CUDA_SUCCESS; }

/// STAND_IN_FULL makes the card full.
CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = size_t{1} << 33;
  return assign(*free, std::getenv("STAND_IN_FULL") != nullptr ? 0 : *total);
}

// No memory can be mapped.
#define REFUSED(name, ...) \
  CUresult name(__VA_ARGS__) { return CUDA_ERROR_NOT_SUPPORTED; }
REFUSED(cuDeviceTotalMem, size_t*, CUdevice)
REFUSED(cuUserObjectCreate, CUuserObject*, void*, CUhostFn, unsigned, unsigned)
REFUSED(cuUserObjectRelease, CUuserObject, unsigned)
REFUSED(cuGraphRetainUserObject, CUgraph, CUuserObject, unsigned, unsigned)
REFUSED(cuMemGetAllocationGranularity, size_t*, const CUmemAllocationProp*,
        CUmemAllocationGranularity_flags)
REFUSED(cuMemAddressReserve, CUdeviceptr*, size_t, size_t, CUdeviceptr, unsigned long long)
REFUSED(cuMemAddressFree, CUdeviceptr, size_t)
REFUSED(cuMemCreate, CUmemGenericAllocationHandle*, size_t, const CUmemAllocationProp*,
        unsigned long long)
REFUSED(cuMemRelease, CUmemGenericAllocationHandle)
REFUSED(cuMemMap, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)
REFUSED(cuMemUnmap, CUdeviceptr, size_t)
REFUSED(cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc*, size_t)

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
