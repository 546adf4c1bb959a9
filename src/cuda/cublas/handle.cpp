#include "cuda/cublas/handle.hpp"

#include <map>
#include <mutex>

#include "cuda/runtime/guards.hpp"

namespace cliffless::cuda {
namespace {

struct IdleHandles {
  std::mutex mutex;
  std::multimap<int, cublasHandle_t> by_device;
};

/// Never destroyed: destroying a handle synchronises, and at exit the driver may be gone.
IdleHandles& idle_handles() {
  static auto& idle = *new IdleHandles;
  return idle;
}

}  // namespace

BorrowedHandle::BorrowedHandle(const CublasLibrary& cublas, int device) : device_(device) {
  {
    IdleHandles& idle = idle_handles();
    const std::scoped_lock lock(idle.mutex);
    if (const auto node = idle.by_device.extract(device)) {
      handle_ = node.mapped();
      return;
    }
  }
  const RelaxedCapture relaxed;
  cublas.check(cublas.create(&handle_), "create a handle");
  // By default it may add up partial sums of half types in half precision.
  cublas.check(cublas.set_math_mode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
               "set the math mode");
}

BorrowedHandle::~BorrowedHandle() {
  IdleHandles& idle = idle_handles();
  const std::scoped_lock lock(idle.mutex);
  idle.by_device.emplace(device_, handle_);
}

}  // namespace cliffless::cuda
