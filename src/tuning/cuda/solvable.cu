#include "core/cuda/launch.hpp"
#include "tuning/cuda/solvable.hpp"

namespace cliffless::cuda {
namespace {

constexpr int threads = 256;

/// A thread writes one real number.
__global__ void write_solvable(const __grid_constant__ linalg::Problem x, unsigned count) {
  const unsigned index = blockIdx.x * threads + threadIdx.x;
  if (index >= count) return;
  unsigned bits = index * 0x9e3779b9U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  const auto side = static_cast<unsigned>(x.side);
  const unsigned element = (is_complex(x.type) ? index / 2 : index) % (side * side);
  // LU is to swap rows, so only the others get a dominant diagonal.
  const bool dominates =
      element % (side + 1) == 0 && x.steps.factoring == linalg::Factoring::cholesky;
  const float value = static_cast<float>(bits) * 0x1p-31F - 1 + (dominates ? 2.0F * side : 0);
  void* a = const_cast<void*>(x.a.data);
  if (real_of(x.type) == Type::f32) {
    static_cast<float*>(a)[index] = value;
  } else {
    static_cast<double*>(a)[index] = value;
  }
  if (x.pivots.data != nullptr && index < x.batch.total * side)
    static_cast<unsigned*>(const_cast<void*>(x.pivots.data))[index] =
        side - (bits >> 8) % (side - index % side);
}

}  // namespace

void launch_write_solvable(const linalg::Problem& x, cudaStream_t stream) {
  const std::int64_t count = x.batch.total * x.side * x.side * (is_complex(x.type) ? 2 : 1);
  launch(write_solvable, {ceil_div(count, threads), threads}, stream, x,
         static_cast<unsigned>(count));
}

}  // namespace cliffless::cuda
