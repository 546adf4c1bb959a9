// A library that is linked to one release of cuBLAS, as a Python extension is.
#include <dlfcn.h>

#include "client.hpp"

extern "C" void multiply() {
  // Found only if the search starts from this library, which was not loaded globally.
  must(dlsym(RTLD_DEFAULT, "cublasCreate_v2") != nullptr);
  const auto looked_up =
      reinterpret_cast<decltype(&cublasSgemm_v2)>(dlsym(RTLD_DEFAULT, "cublasSgemm_v2"));
  must(looked_up != nullptr);

  use_first_device();
  cublasHandle_t handle = nullptr;
  must(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  const float one = 1;
  const float* a = on_device(std::vector<float>(1600, 1));
  float* c = on_device(std::vector<float>(1600, 0));
  for (const auto gemm : {&cublasSgemm_v2, looked_up}) {
    for (const int side : {2, 40}) {
      must(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, a, side, a, side, &one, c,
                side) == CUBLAS_STATUS_SUCCESS);
    }
  }
  must(on_host(c, 5) == std::vector<float>{84, 84, 84, 84, 80});
}
