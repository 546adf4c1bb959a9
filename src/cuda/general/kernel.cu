// The general kernel: any size and any strides. It serves what is too large for the staged kernel
// and that cuBLAS cannot take. A block computes 64×64 elements of c, stepping along k in panels.
#include <algorithm>
#include <cstdint>

#include "cuda/general/launch.hpp"
#include "cuda/runtime/launch.hpp"
#include "cuda/tiles/tile.cuh"

namespace cliffless::cuda {
namespace {

constexpr int side = 64;
constexpr int depth = 32;
constexpr int threads = 256;

__device__ int at_most(std::int64_t value, int limit) {
  return value < limit ? static_cast<int>(value) : limit;
}

/// side × depth elements of a, or of bᵀ, on their way through registers to shared memory.
/// Neighbouring threads read along whichever direction is denser in global memory.
template <class T>
class Panel {
 public:
  /// Padding of 8 halves, or 1 wider element, keeps the tiles' reads in different banks.
  static constexpr int padding = sizeof(T) == 2 ? 8 : 1;
  static constexpr int bytes = side * (depth + padding) * sizeof(T);

  __device__ Panel(SharedAddress shared, GlobalAddress global, std::int64_t side_stride,
                   std::int64_t depth_stride, int lines)
      : lines_(lines) {
    const bool along_side =
        depth_stride == 0 || (side_stride != 0 && llabs(side_stride) <= llabs(depth_stride));
    const int thread = threadIdx.x;
    line_ = along_side ? thread % side : thread / depth;
    depth_ = along_side ? thread / side : thread % depth;
    line_step_ = along_side ? 0 : threads / depth;
    depth_step_ = along_side ? threads / side : 0;
    shared_ = along_side ? SharedMatrix{shared, element_bytes, (side + padding) * element_bytes}
                         : SharedMatrix{shared, (depth + padding) * element_bytes, element_bytes};
    next_ = global + (line_ * side_stride + depth_ * depth_stride) * element_bytes;
    step_ = (line_step_ * side_stride + depth_step_ * depth_stride) * element_bytes;
    panel_step_ = depth * depth_stride * element_bytes;
  }

  /// Reads the next panel, of which `depth_left` is within k.
  __device__ void fetch(int depth_left) {
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      const bool inside = line_ + i * line_step_ < lines_ && depth_ + i * depth_step_ < depth_left;
      values_[i] = inside ? element_at<Bits<T>>(next_ + i * step_) : Bits<T>{0};
    }
    next_ += panel_step_;
  }

  __device__ void publish() const {
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
      element_at<Bits<T>>(shared_.origin + (line_ + i * line_step_) * shared_.row_pitch +
                          (depth_ + i * depth_step_) * shared_.col_pitch) = values_[i];
    }
  }

  __device__ SharedMatrix as_a() const { return shared_; }
  __device__ SharedMatrix as_b() const {
    return {shared_.origin, shared_.col_pitch, shared_.row_pitch};
  }

 private:
  static constexpr int element_bytes = sizeof(T);
  static constexpr int per_thread = side * depth / threads;

  SharedMatrix shared_;
  GlobalAddress next_;
  std::int64_t step_, panel_step_;
  int lines_, line_, depth_, line_step_, depth_step_;
  Bits<T> values_[per_thread];
};

template <class T, plan::Unit unit>
__global__ void __launch_bounds__(threads)
    general_gemm(const __grid_constant__ GemmProblem problem) {
  constexpr auto shape =
      unit == plan::Unit::fma ? plan::Tile{unit, 4, 4} : plan::Tile{unit, 32, 16};
  constexpr int row_tiles = side / shape.rows;
  constexpr int element_bytes = sizeof(T);
  __shared__ __align__(16) char shared[2 * Panel<T>::bytes];
  const auto alpha = problem.alpha.read<Accumulator<T>>();
  const auto beta = problem.beta.read<Accumulator<T>>();
  const int position = threadIdx.x / shape.threads();
  const std::int64_t row_blocks = ceil_div(problem.m, side);
  const std::int64_t col_blocks = ceil_div(problem.n, side);

  for (std::int64_t block = blockIdx.x; block < row_blocks * col_blocks * problem.batch.total;
       block += gridDim.x) {
    const std::int64_t row = block % row_blocks * side;
    const std::int64_t col = block / row_blocks % col_blocks * side;
    const std::int64_t matrix = block / row_blocks / col_blocks;
    const int rows = at_most(problem.m - row, side);
    const int cols = at_most(problem.n - col, side);
    const auto corner = [&](const Operand& operand, std::int64_t i, std::int64_t j) {
      return global_address(matrix_address(operand, problem.batch, matrix, element_bytes)) +
             (i * operand.row_stride + j * operand.col_stride) * element_bytes;
    };

    RegisterTile<T, shape> tile{position % row_tiles, position / row_tiles, row_tiles,
                                side / shape.cols};
    if (alpha != 0) {
      Panel<T> a(shared_address(shared), corner(problem.a, row, 0), problem.a.row_stride,
                 problem.a.col_stride, rows);
      Panel<T> b(shared_address(shared) + Panel<T>::bytes, corner(problem.b, 0, col),
                 problem.b.col_stride, problem.b.row_stride, cols);
      a.fetch(at_most(problem.k, depth));
      b.fetch(at_most(problem.k, depth));
      for (std::int64_t left = problem.k; left > 0; left -= depth) {
        a.publish();
        b.publish();
        __syncthreads();
        // The next panels travel while this pair is multiplied.
        a.fetch(at_most(left - depth, depth));
        b.fetch(at_most(left - depth, depth));
        tile.accumulate(a.as_a(), b.as_b(), side, side, at_most(left, depth));
        __syncthreads();
      }
    }
    write_tile<T>(tile, corner(problem.c, row, col), problem.c.row_stride * element_bytes,
                  problem.c.col_stride * element_bytes, rows, cols, alpha, beta);
  }
}

using GeneralKernel = void (*)(GemmProblem);

template <class T>
GeneralKernel kernel_on(bool tensor_cores) {
  return tensor_cores ? general_gemm<T, plan::Unit::tensor> : general_gemm<T, plan::Unit::fma>;
}

GeneralKernel kernel_for(Type type, bool tensor_cores) {
  switch (type) {
    case Type::f32: return general_gemm<float, plan::Unit::fma>;
    case Type::f64: return kernel_on<double>(tensor_cores);
    case Type::f16: return general_gemm<__half, plan::Unit::tensor>;
    case Type::bf16: return kernel_on<__nv_bfloat16>(tensor_cores);
    default: return nullptr;
  }
}

}  // namespace

void launch_general(const GemmProblem& problem, const Device& device, cudaStream_t stream) {
  const bool tensor_cores = plan::has_tensor_cores_for(problem.type, device.facts.architecture);
  const std::int64_t blocks =
      ceil_div(problem.m, side) * ceil_div(problem.n, side) * problem.batch.total;
  launch(kernel_for(problem.type, tensor_cores), {std::min(blocks, max_blocks), threads}, stream,
         problem);
}

std::vector<const void*> all_general_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    for (const bool tensor_cores : {false, true}) {
      all.push_back(reinterpret_cast<const void*>(kernel_for(type, tensor_cores)));
    }
  }
  return all;
}

}  // namespace cliffless::cuda
