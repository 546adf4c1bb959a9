#include "linalg/launch.hpp"

#include "core/complex.hpp"
#include "core/cuda/launch.hpp"
#include "linalg/cuda/kernels.hpp"
#include "linalg/vendor/cuda/passes.hpp"

namespace cliffless::cuda {
namespace {

LinalgKernels kernels_of(Type type) {
  if (type == Type::c64) return linalg_kernels<Complex<float>>();
  if (type == Type::c128) return linalg_kernels<Complex<double>>();
  return type == Type::f32 ? linalg_kernels<float>() : linalg_kernels<double>();
}

}  // namespace

void launch_linalg(const linalg::Launch& x, const Queue& queue) {
  launch(kernels_of(x.arguments.problem.type).at(x.kernel),
         {x.blocks, x.threads, x.shared_bytes, queue.device.overlaps_launches}, queue.stream,
         x.arguments);
}

std::vector<const void*> all_linalg_kernels() {
  std::vector<const void*> all = all_stack_kernels();
  for (const Type type : {Type::f32, Type::f64, Type::c64, Type::c128}) {
    for (const auto kernel : kernels_of(type)) {
      if (kernel != nullptr) all.push_back(reinterpret_cast<const void*>(kernel));
    }
  }
  return all;
}

}  // namespace cliffless::cuda
