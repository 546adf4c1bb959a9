// Gathers fragments for the tensor cores straight from global memory. The loads are of single
// elements, so any strides and alignment will do, if the problem plan::has_simple_addresses().
#pragma once

#include <cstdint>
#include <type_traits>

#include "device/element.cuh"
#include "device/ptx/mma.cuh"
#include "gemm/direct/plan.hpp"

namespace cliffless::cuda {

/// Leaner than an Operand, since a warp runs only a few hundred instructions in all.
struct Matrices {
  Matrices(const Operand& operand, int element_bytes)
      : data(reinterpret_cast<GlobalAddress>(operand.data)),
        batch_stride(operand.batch_stride[0] * (operand.indirect ? 8 : element_bytes)),
        row_stride(static_cast<int>(operand.row_stride * element_bytes)),
        col_stride(static_cast<int>(operand.col_stride * element_bytes)),
        indirect(operand.indirect),
        conjugated(operand.conjugated) {}

  __device__ GlobalAddress origin_of(int matrix) const {
    const GlobalAddress address = data + matrix * batch_stride;
    return indirect ? element_at<GlobalAddress>(address) : address;
  }

  GlobalAddress data;
  std::int64_t batch_stride;  ///< in bytes, as the others
  int row_stride, col_stride;
  bool indirect, conjugated;
};

/// A lane's `count` rows of a, or columns of b, at every fourth k.
template <class T, int count>
class Lines {
 public:
  static constexpr int steps = plan::direct_depth_in_flight(sizeof(T)) / 4;
  static constexpr bool is_packed = mma_for<T> == Mma::packed_16;

  /// `line(i)` gives the number of the lane's i-th.
  template <class Line>
  __device__ Lines(GlobalAddress origin, const Line& line, int side_stride, int first_k,
                   int k_stride, bool conjugated)
      : k_stride_(k_stride), conjugated_(conjugated) {
#pragma unroll
    for (int i = 0; i < count; ++i)
      next_[i] = pinned(origin + (line(i) * side_stride + first_k * k_stride));
  }

  /// Past the end of k both operands get zeros: a zero on one side alone would let a NaN through.
  __device__ void load(int step, bool is_inside) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      values_[step][i] =
          is_inside ? element_at<Bits<T>>(next_[i] + std::int64_t{k_stride_} * 4 * step) : 0;
    }
  }

  /// For lines that start at the lane's own k. It loads whole pairs of steps, and no later ones.
  __device__ void load_up_to(int k) {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      if (step % 2 == 0 && 4 * step >= k) break;
      load(step, 4 * step + ptx::lane_member() < k);
    }
  }

  __device__ void advance() {
#pragma unroll
    for (GlobalAddress& line : next_) line = pinned(line + std::int64_t{k_stride_} * 4 * steps);
  }

  /// Two 16-bit floats make a word, from this step and the next.
  __device__ auto as_loaded(int step, int i) const {
    if constexpr (is_packed) {
      return __byte_perm(values_[step][i], values_[step + 1][i], 0x5410);
    } else {
      return values_[step][i];
    }
  }

  __device__ auto fragment(int step, int i) const {
    if constexpr (is_packed) {
      return as_loaded(step, i);
    } else {
      return static_cast<MmaAccumulator<T>>(conjugated_if(conjugated_, as_loaded(step, i)));
    }
  }

 private:
  int k_stride_;
  bool conjugated_;
  GlobalAddress next_[count];
  std::conditional_t<is_packed, std::uint32_t, T> values_[steps][count] = {};
};

}  // namespace cliffless::cuda
