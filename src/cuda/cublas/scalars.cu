#include "cuda/cublas/scalars.hpp"
#include "cuda/runtime/launch.hpp"

namespace cliffless::cuda {
namespace {

template <class T>
__global__ void write(void* target, Coefficient coefficient) {
  *static_cast<T*>(target) = coefficient.read<T>();
}

}  // namespace

void write_scalar(void* target, const Coefficient& coefficient, Type type, cudaStream_t stream) {
  launch(type == Type::f64 ? write<double> : write<float>, {1, 1}, stream, target, coefficient);
}

}  // namespace cliffless::cuda
