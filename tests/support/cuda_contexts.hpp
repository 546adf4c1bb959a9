// CUDA contexts other than the primary one. The driver is not linked, so tests start without it.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace cliffless::test {

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  if (function == nullptr) throw std::runtime_error(std::string("there is no ") + name);
  if (const CUresult result = reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...))
    throw std::runtime_error(name + (" returned " + std::to_string(result)));
}

/// It becomes the current one.
inline CUcontext create_cuda_context() {
  CUcontext context = nullptr;
  call_driver("cuInit", 0U);
  call_driver("cuCtxCreate_v2", &context, 0U, 0);
  return context;
}

inline void destroy(CUcontext context) { call_driver("cuCtxDestroy_v2", context); }
inline void make_current(CUcontext context) { call_driver("cuCtxSetCurrent", context); }

inline CUcontext current_cuda_context() {
  CUcontext context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

/// Makes one of 16 multiprocessors current, where the toolkit knows of such.
inline void enter_green_context() {
#if CUDA_VERSION >= 12040
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  call_driver("cuInit", 0U);
  call_driver("cuDeviceGetDevResource", 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  call_driver("cuDevSmResourceSplitByCount", &part, &parts, &all, nullptr, 0U, 16U);
  call_driver("cuDevResourceGenerateDesc", &description, &part, 1U);
  call_driver("cuGreenCtxCreate", &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  call_driver("cuCtxFromGreenCtx", &context, green);
  make_current(context);
#else
  create_cuda_context();
#endif
}

}  // namespace cliffless::test
