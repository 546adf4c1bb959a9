// The tiled transposition of matrices; permute/plan.hpp describes its block tiles.
#include <algorithm>
#include <type_traits>

#include "core/cuda/launch.hpp"
#include "device/ptx/grid_overlap.cuh"
#include "permute/launch.hpp"
#include "permute/segments.cuh"

namespace cliffless::cuda {
namespace {

using plan::vector_bytes;
constexpr int threads = plan::transpose_threads;

template <class Word>
constexpr bool is_blended = is_number(type_of<Word>);

struct Arguments {
  TransposeProblem problem;
  plan::TransposePlan plan;
  Reach readable;  ///< in elements: from the input's data, or if it is indirect from each matrix
  Divisor length;  ///< of a block tile
};

__device__ int at_most(std::int64_t value, int limit) {
  return value < limit ? static_cast<int>(value) : limit;
}

/// One block tile. Its i counts from the first input line that it loads, the halo's included.
template <class Word>
class BlockTile {
 public:
  __device__ BlockTile(const Arguments& args, SharedAddress shared, std::int64_t along,
                       std::int64_t across, std::int64_t first_matrix)
      : args_(args), shared_(shared) {
    const auto& [problem, plan, readable, length] = args;
    own_i_ = at_most(along * plan.length, plan.halo);
    const std::int64_t i = along * plan.length - own_i_;
    const std::int64_t j = across * plan.lines;
    length_ = at_most(problem.length - i, own_i_ + plan.length);
    lines_ = at_most(problem.lines - j, plan.lines);
    matrices_ = at_most(problem.batch.total - first_matrix, plan.matrices);

    // As matrix_address, for both at once. With several batch dimensions each matrix has a block,
    // so the divisions fit 32 bits, and take far fewer registers.
    std::int64_t in_offset = 0, out_offset = 0;
    std::int64_t rest = first_matrix;
#pragma unroll 1
    for (int dim = 0; dim < problem.batch.dims; ++dim) {
      std::int64_t index = rest;
      if (dim + 1 < problem.batch.dims) {
        rest = static_cast<unsigned>(rest) / at_most(problem.batch.count[dim], INT32_MAX);
        index -= rest * problem.batch.count[dim];
      }
      in_offset += index * problem.in.batch_stride[dim];
      out_offset += index * problem.out.batch_stride[dim];
    }
    const auto matrix = [](const Operand& operand, std::int64_t offset) {
      return operand.indirect ? global_address(static_cast<char* const*>(operand.data)[offset])
                              : global_address(operand.data) + offset * bytes;
    };
    const GlobalAddress in_matrix = matrix(problem.in, in_offset);
    in_ = in_matrix + (i * problem.in.row_stride + j) * bytes;
    out_ = matrix(problem.out, out_offset) + (i + j * problem.out.col_stride) * bytes;
    in_origin_ = problem.in.indirect ? in_matrix : global_address(problem.in.data);
    if constexpr (is_blended<Word>)
      addend_ = problem.element<Word>(problem.blend.addend, first_matrix, i, j);
  }

  __device__ void load() const {
    const plan::TransposePlan& plan = args_.plan;
    const InputSegments all{
        .count = plan.in.flat ? 1 : (matrices_ - 1) * plan.in.per_matrix.value() + length_,
        .bytes = lines_ * bytes + (plan.in.flat ? (matrices_ - 1) * plan.matrix_pitch +
                                                      (length_ - 1) * plan.line_pitch
                                                : 0),
        .vectors = plan.in.vectors,
        .readable_begin = in_origin_ + args_.readable.lowest * bytes,
        .readable_end = in_origin_ + (args_.readable.highest + 1) * bytes};
    load_segments<Word>(all, tile(), [&](int segment) {
      const auto [matrix, i] = plan.in.per_matrix.divide(segment);
      return Segment{in_ + offset(args_.problem.in, matrix, i, args_.problem.in.row_stride),
                     misalignment() + matrix * plan.matrix_pitch + i * plan.line_pitch};
    });
  }

  template <bool flat>
  __device__ void store() const {
    store<flat>([](const Word& word, int, int, int) { return word; });
  }

  template <bool flat>
  __device__ void store_blend(Weights<Word> weights) const {
    const Operand& addend = args_.problem.blend.addend;
    store<flat>([&](const Word& word, int matrix, int j, int i) {
      return weights.blend(&word, addend_ + matrix * addend.batch_stride[0] +
                                      i * addend.row_stride + j * addend.col_stride);
    });
  }

 private:
  static constexpr int bytes = sizeof(Word);

  /// A contiguous segment of the output.
  struct Line {
    GlobalAddress address;
    int matrix, line;
  };

  /// Where an element is in the block tile.
  struct Source {
    int matrix, j, i;
    int at;  ///< in shared memory, before the swizzle
  };

  /// `finish` gets each element with its place in the block tile, and returns what is to be
  /// written.
  template <bool flat, class Finish>
  __device__ void store(const Finish& finish) const {
    const plan::TransposePlan& plan = args_.plan;
    const OutputSegments all{.count = flat ? 1 : (matrices_ - 1) * plan.lines + lines_,
                             .length = flat ? matrices_ * lines_ * length_ : length_,
                             .vectors = plan.out.vectors,
                             .longest_end = plan.longest_end,
                             .starts_aligned = plan.starts_aligned,
                             .halo = own_i_,
                             .cut_bytes = plan.halo > 0 ? plan::sector_bytes : vector_bytes};
    const auto locate = [&](int segment) {
      const auto [matrix, line] = plan.out.per_matrix.divide(segment);
      return Line{out_ + offset(args_.problem.out, matrix, line, args_.problem.out.col_stride),
                  matrix, line};
    };
    store_segments<Word, flat>(
        all, locate,
        [&](const Line& segment, int position) {
          return gathered_vector<flat>(segment, position, finish);
        },
        [&](const Line& segment, int position) {
          return gathered<flat>(segment, position, finish);
        });
  }

  template <bool flat>
  __device__ Source source_of(const Line& segment, int position) const {
    const plan::TransposePlan& plan = args_.plan;
    const int at = misalignment() + position * plan.line_pitch;
    if constexpr (flat) {
      // Each line that has ended, and each matrix, turns the walk back.
      const auto [line, i] = args_.length.divide(position);
      const int matrix = plan.matrix_elements.divide(position).quotient;
      return {matrix, line - matrix * plan.lines, i,
              at + line * (bytes - plan.length * plan.line_pitch) +
                  matrix * (plan.matrix_pitch - plan.lines * bytes)};
    } else {
      return {segment.matrix, segment.line, position,
              at + segment.matrix * plan.matrix_pitch + segment.line * bytes};
    }
  }

  template <bool flat, class Finish>
  __device__ Word gathered(const Line& segment, int position, const Finish& finish) const {
    const Source source = source_of<flat>(segment, position);
    return finish(element_at<Word>(tile()(source.at)), source.matrix, source.j, source.i);
  }

  template <bool flat, class Finish>
  __device__ uint4 gathered_vector(const Line& segment, int first, const Finish& finish) const {
    const plan::TransposePlan& plan = args_.plan;
    if constexpr (flat && bytes <= 2) {
      constexpr int per_vector = vector_bytes / bytes;
      // Such elements are never blended. With at most two lines in a vector, its ends locate all.
      if (plan.length >= per_vector) {
        const Source early = source_of<flat>(segment, first);
        const int late = source_of<flat>(segment, first + per_vector - 1).at -
                         (per_vector - 1) * plan.line_pitch;
        const int in_first_line = plan.length - early.i;
        return pack_vector<Word>(0, [&](int i) {
          return element_at<Word>(
              tile()((i < in_first_line ? early.at : late) + i * plan.line_pitch));
        });
      }
    }
    return pack_vector<Word>(
        first, [&](int position) { return gathered<flat>(segment, position, finish); });
  }

  __device__ static std::int64_t offset(const Operand& operand, unsigned matrix, unsigned line,
                                        std::int64_t line_stride) {
    return (matrix * operand.batch_stride[0] + line * line_stride) * bytes;
  }

  __device__ int misalignment() const { return static_cast<int>(in_ % vector_bytes); }

  __device__ SwizzledTile tile() const {
    return {shared_, args_.plan.swizzle_shift, args_.plan.swizzle_mask};
  }

  const Arguments& args_;
  SharedAddress shared_;
  GlobalAddress in_, out_, in_origin_;
  const Word* addend_ = nullptr;
  int own_i_;
  int length_, lines_, matrices_;
};

/// 0 leaves the registers to the compiler.
template <class Word>
constexpr int least_resident_blocks() {
  if (ComplexNumber<Word>) return 3;
  return is_blended<Word> || sizeof(Word) == 16 ? 4 : 0;
}

/// Neighbouring blocks go along the shorter side, so that block tiles which share sectors run
/// together. A Word that is a number is blended, unless that turns out to change nothing.
template <class Word, bool flat>
__global__ void __launch_bounds__(threads, least_resident_blocks<Word>())
    transpose_tiled(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(128) char shared[];
  const auto tiles_along = static_cast<unsigned>(args.plan.tiles_along);
  const auto tiles_across = static_cast<unsigned>(args.plan.tiles_across);
  const bool along_first = tiles_along <= 2 * tiles_across;
  const unsigned inner_count = along_first ? tiles_along : tiles_across;
  const unsigned outer_count = along_first ? tiles_across : tiles_along;
  const unsigned inner = blockIdx.x % inner_count;
  const unsigned outer = blockIdx.x / inner_count % outer_count;
  const std::int64_t matrix =
      std::int64_t{blockIdx.x / inner_count / outer_count} * args.plan.matrices;
  const unsigned along = along_first ? inner : outer;
  const unsigned across = along_first ? outer : inner;
  if (args.problem.in_place && along < across) return;
  ptx::wait_for_earlier_kernels();

  const BlockTile<Word> block_tile(args, shared_address(shared), along, across, matrix);
  const bool has_mirror = !flat && (!is_blended<Word> || ComplexNumber<Word>) &&
                          args.problem.in_place && along != across;
  const auto mirror = [&] {
    return BlockTile<Word>(args, shared_address(shared) + args.plan.tile_bytes, across, along,
                           matrix);
  };
  const auto load = [&] {
    block_tile.load();
    if (has_mirror) mirror().load();
    ptx::wait_for_async_copies();
    __syncthreads();
  };

  if constexpr (is_blended<Word>) {
    const Weights<Word> weights(args.problem);
    if (!weights.are_plain()) {
      if (weights.reads_in()) load();
      block_tile.template store_blend<flat>(weights);
      if (has_mirror) mirror().template store_blend<flat>(weights);
      return;
    }
  }
  load();
  block_tile.template store<flat>();
  if (has_mirror) mirror().template store<flat>();
}

auto mover_for(int element_bytes, bool flat) {
  return with_word(element_bytes, [flat]<class Word>(Word) {
    return flat ? &transpose_tiled<Word, true> : &transpose_tiled<Word, false>;
  });
}

auto blender_for(Type type, bool flat) {
  return with_blended_type(type, [flat]<class T>(T) {
    return flat ? &transpose_tiled<T, true> : &transpose_tiled<T, false>;
  });
}

}  // namespace

void launch_tiled_transpose(const TransposeProblem& problem, const plan::TransposePlan& plan,
                            const Device& device, cudaStream_t stream) {
  const int tiles_per_block = problem.in_place && plan.tiles_along > 1 ? 2 : 1;
  const Grid grid{
      plan.tiles_along * plan.tiles_across * ceil_div(problem.batch.total, plan.matrices), threads,
      std::max(tiles_per_block * plan.tile_bytes, plan.least_shared_bytes),
      device.overlaps_launches};
  launch(problem.is_plain() ? mover_for(problem.element_bytes, plan.out.flat)
                            : blender_for(problem.blend.type, plan.out.flat),
         grid, stream,
         {problem, plan, reach_of(problem.in, problem.length, problem.lines, problem.batch),
          Divisor(plan.length)});
}

std::vector<const void*> all_tiled_transposes() {
  std::vector<const void*> all;
  for (const bool flat : {false, true}) {
    for (const int bytes : word_sizes)
      all.push_back(reinterpret_cast<const void*>(mover_for(bytes, flat)));
    for (const Type type : blended_types)
      all.push_back(reinterpret_cast<const void*>(blender_for(type, flat)));
  }
  return all;
}

}  // namespace cliffless::cuda
