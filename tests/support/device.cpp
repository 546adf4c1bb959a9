#include "support/device.hpp"

#include "support/settings.hpp"

#ifdef CLIFFLESS_TEST_CUDA
#include "support/cuda.hpp"
#endif

namespace cliffless::test {

std::ostream& operator<<(std::ostream& out, Device device) {
  return out << (device == Device::cpu ? "cpu" : "cuda");
}

bool gpu_is_present() {
#ifdef CLIFFLESS_TEST_CUDA
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
#else
  return false;
#endif
}

Context context_for(Device device) {
  return device == Device::cpu ? Context::cpu() : Context::cuda();
}

void skip_without(Device device) {
  if (device == Device::cpu || gpu_is_present()) return;
  if (gpu_is_required()) FAIL() << "CLIFFLESS_REQUIRE_GPU is set, but no GPU can be used";
  GTEST_SKIP() << "no GPU can be used";
}

}  // namespace cliffless::test
