// Brings a block tile of f32 to shared memory, from any strides.
#pragma once

#include <algorithm>

#include "device/element.cuh"
#include "device/ptx/async_copy.cuh"
#include "gemm/split/arguments.hpp"

namespace cliffless::cuda {

/// One matrix of a, or of bᵀ. Strides are in bytes.
struct Lines {
  GlobalAddress origin;
  std::int64_t line_stride, k_stride;
  int count, length;

  __device__ Lines(const SplitArguments& args, bool of_a, int matrix) {
    const GemmProblem& problem = args.problem;
    const Operand& operand = of_a ? problem.a : problem.b;
    constexpr int bytes = sizeof(float);
    origin =
        global_address(matrix_address(operand, problem.batch, args.first_matrix + matrix, bytes));
    line_stride = (of_a ? operand.row_stride : operand.col_stride) * bytes;
    k_stride = (of_a ? operand.col_stride : operand.row_stride) * bytes;
    count = static_cast<int>(of_a ? problem.m : problem.n);
    length = static_cast<int>(problem.k);
  }

  __device__ bool is_dense_along_k() const { return llabs(k_stride) <= llabs(line_stride); }
};

/// It is K-major in shared memory if it is in global memory. Each of the two layouts has its own
/// padding against bank conflicts.
template <int lines, int depth, int k_padding, int line_padding, int threads>
struct F32Tile {
  static constexpr int bytes =
      4 * std::max(lines * (depth + k_padding), (lines + line_padding) * depth);

  /// Its rows are lines.
  __device__ static SharedMatrix at(SharedAddress buffer, bool is_dense_along_k) {
    if (is_dense_along_k) return {buffer, 4 * (depth + k_padding), 4};
    return {buffer, 4, 4 * (lines + line_padding)};
  }

  /// Starts the copy. What lies past the matrix's edges becomes zero.
  __device__ static void load(SharedAddress buffer, const Lines& source, int first_line,
                              int first_k) {
    const GlobalAddress corner =
        source.origin + first_line * source.line_stride + first_k * source.k_stride;
    const Side across{source.line_stride, source.count - first_line};
    const Side along{source.k_stride, source.length - first_k};
    if (source.is_dense_along_k())
      load<depth, depth + k_padding>(buffer, corner, along, across);
    else
      load<lines, lines + line_padding>(buffer, corner, across, along);
  }

 private:
  struct Side {
    std::int64_t stride;
    int left;
  };

  template <int width, int pitch>
  __device__ static void load(SharedAddress buffer, GlobalAddress corner, Side dense, Side sparse) {
    if constexpr (pitch % 4 == 0) {
      if (dense.stride == sizeof(float) && (corner | sparse.stride) % sizeof(float4) == 0)
        return load_words<float4, width, pitch>(buffer, corner, dense, sparse);
    }
    load_words<float, width, pitch>(buffer, corner, dense, sparse);
  }

  template <class Word, int width, int pitch>
  __device__ static void load_words(SharedAddress buffer, GlobalAddress corner, Side dense,
                                    Side sparse) {
    constexpr int per_word = sizeof(Word) / 4;
    constexpr int words = width / per_word;
    constexpr int segments_at_once = threads / words;
    const int position = static_cast<int>(threadIdx.x % words * per_word);
    const int segment = static_cast<int>(threadIdx.x / words);
    const int segments_left = position < dense.left ? sparse.left - segment : 0;
    const int word_bytes = per_word == 1 ? 4 : 4 * min(dense.left - position, per_word);
    GlobalAddress from = corner + position * dense.stride + segment * sparse.stride;
#pragma unroll
    for (int ahead = 0; ahead < lines * depth / width; ahead += segments_at_once) {
      ptx::copy_async_padded<Word>(buffer + 4 * ((segment + ahead) * pitch + position), from,
                                   ahead < segments_left ? word_bytes : 0);
      from = pinned(from + segments_at_once * sparse.stride);
    }
  }
};

}  // namespace cliffless::cuda
