#include "cuda/cublas/scalars.hpp"
#include "cuda/runtime/launch.hpp"
#include "cuda/tiles/element.cuh"

namespace cliffless::cuda {
namespace {

template <class T>
__global__ void write(void* target, Coefficient coefficient) {
  *static_cast<T*>(target) = coefficient.read<T>();
}

template <class T>
__global__ void keep_scaled_c(const __grid_constant__ GemmProblem problem, void* saved,
                              bool restores) {
  if (problem.alpha.read<Accumulator<T>>() != 0) return;
  const auto beta = problem.beta.read<Accumulator<T>>();
  for (std::int64_t index = blockIdx.x * blockDim.x + threadIdx.x;
       index < problem.m * problem.n * problem.batch.total; index += gridDim.x * blockDim.x) {
    const std::int64_t column = index / problem.m;
    T* matrix = reinterpret_cast<T*>(
        matrix_address(problem.c, problem.batch, column / problem.n, sizeof(T)));
    T& element = matrix[index % problem.m * problem.c.row_stride +
                        column % problem.n * problem.c.col_stride];
    if (restores) {
      element = beta == 0 ? T(0.0F) : static_cast<T*>(saved)[index];
    } else if (beta != 0) {
      static_cast<T*>(saved)[index] = static_cast<T>(beta * static_cast<Accumulator<T>>(element));
    }
  }
}

void launch_keep(const GemmProblem& problem, void* saved, bool restores, cudaStream_t stream) {
  const auto kernel = with_element_type(problem.type, []<class T>(T) { return &keep_scaled_c<T>; });
  launch(kernel, {256, 256}, stream, problem, saved, restores);
}

}  // namespace

void write_scalar(void* target, const Coefficient& coefficient, Type type, cudaStream_t stream) {
  launch(type == Type::f64 ? write<double> : write<float>, {1, 1}, stream, target, coefficient);
}

void save_if_alpha_is_zero(const GemmProblem& problem, void* saved, cudaStream_t stream) {
  launch_keep(problem, saved, false, stream);
}

void restore_if_alpha_is_zero(const GemmProblem& problem, void* saved, cudaStream_t stream) {
  launch_keep(problem, saved, true, stream);
}

}  // namespace cliffless::cuda
