#include "linalg/launch.hpp"

#include "core/complex.hpp"
#include "core/cuda/launch.hpp"
#include "linalg/cuda/kernels.hpp"

namespace cliffless::cuda {
namespace {

LinalgKernels kernels_of(Type type) {
  if (type == Type::c64) return linalg_kernels<Complex<float>>();
  if (type == Type::c128) return linalg_kernels<Complex<double>>();
  return type == Type::f32 ? linalg_kernels<float>() : linalg_kernels<double>();
}

}  // namespace

void launch_linalg(const linalg::Launch& x, const Queue& queue) {
  // A program uses few of these kernels, and all of them would take too much of the card's memory.
  const Grid grid{.blocks = x.blocks,
                  .threads = x.threads,
                  .shared_bytes = x.shared_bytes,
                  .overlaps = queue.device.overlaps_launches,
                  .is_preloaded = false};
  launch(kernels_of(x.arguments.problem.type).at(x.kernel), grid, queue.stream, x.arguments);
}

}  // namespace cliffless::cuda
