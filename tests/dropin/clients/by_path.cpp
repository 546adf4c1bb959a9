// Behaves as CUDA.jl does: loads each cuBLAS that is named, looks functions up, calls the _64 ones,
// keeps scalars on the device, and transposes with a B that is A.
#include <dlfcn.h>

#include <span>

#include "client.hpp"

#define FROM(library, name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

namespace {

void use(void* library) {
  cublasHandle_t handle = nullptr;
  CUstream stream = new_stream();
  must(FROM(library, cublasCreate_v2)(&handle) == CUBLAS_STATUS_SUCCESS);
  must(FROM(library, cublasSetStream_v2)(handle, stream) == CUBLAS_STATUS_SUCCESS);
  must(FROM(library, cublasSetPointerMode_v2)(handle, CUBLAS_POINTER_MODE_DEVICE) ==
       CUBLAS_STATUS_SUCCESS);
  const float* one = on_device<float>({1, 0});
  const float* zero = one + 1;
  const float* a = on_device<float>({1, 2, 3, 4, 5, 6});
  float* c = on_device(std::vector<float>(4000, -1));

  must(FROM(library, cublasSgeam_64)(handle, CUBLAS_OP_T, CUBLAS_OP_T, 3, 2, one, a, 2, zero, a, 2,
                                     c, 3) == CUBLAS_STATUS_SUCCESS);
  must(on_host(c, 7, stream) == std::vector<float>{1, 3, 5, 2, 4, 6, -1});

  must(FROM(library, cublasGemmStridedBatchedEx_64)(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 3, one,
                                                    a, CUDA_R_32F, 2, 0, a, CUDA_R_32F, 2, 0, zero,
                                                    c, CUDA_R_32F, 2, 4, 1000, CUBLAS_COMPUTE_32F,
                                                    CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_SUCCESS);
  must(on_host(c + 3996, 4, stream) == std::vector<float>{35, 44, 44, 56});

  must(FROM(library, cublasSgemv_v2_64)(handle, CUBLAS_OP_N, 2, 3, one, a, 1, a, 1, zero, c, 1) ==
       CUBLAS_STATUS_INVALID_VALUE);
  must(dlerror() == nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  must(dlsym(RTLD_DEFAULT, "cublasSgemm_v2") == nullptr && dlerror() != nullptr);
  use_first_device();
  for (const char* path : std::span(argv + 1, argc - 1)) {
    void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    must(library != nullptr);
    use(library);
  }
}
