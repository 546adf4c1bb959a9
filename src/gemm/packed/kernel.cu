// Copies matrices between any two alignments. A thread writes aligned vectors of 16 bytes, each cut
// from two aligned vectors of the source. Elements of any size move as pairs of bytes.
#include <algorithm>
#include <cstdint>

#include "core/cuda/launch.hpp"
#include "device/copy/vector.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "gemm/packed/launch.hpp"

namespace cliffless::cuda {
namespace {

constexpr int threads = 256;
constexpr int resident_blocks = 3;
constexpr int vectors_in_flight = 4;  ///< of a thread; one would not keep memory busy
constexpr int block_vectors = threads * vectors_in_flight;
constexpr int vector = 16;
constexpr int most_copies = 4;

using Pair = std::uint16_t;
constexpr int pairs_in_vector = vector / sizeof(Pair);

struct Copy {
  plan::LineCopy what;
  std::int64_t first_byte, end_byte;  ///< of a source matrix, from its origin
  int vectors_per_line, blocks_per_matrix;
  int first_block;
};

struct Copies {
  Copy each[most_copies];
};

__device__ int misalignment_of(const char* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % vector);
}

/// As much of a matrix's address as can be worked out while the kernel before may still be running.
class Address {
 public:
  __device__ Address(const Operand& operand, const plan::LineCopy& what, unsigned index)
      : indirect_(operand.indirect),
        place_(static_cast<char*>(const_cast<void*>(operand.data)) +
               batch_offset(operand, what.batch, index) *
                   (indirect_ ? int{sizeof(char*)} : what.element_bytes)) {
    asm volatile("" : "+l"(place_));  // now, and not where it is used
  }

  __device__ char* matrix() const { return indirect_ ? *reinterpret_cast<char**>(place_) : place_; }

 private:
  bool indirect_;
  char* place_;
};

/// A line whose elements need not be contiguous, addressed as if they were.
struct Line {
  char* start;
  std::int64_t stride;
  int element_bytes;
  int bytes;

  __device__ bool has(int byte) const { return byte >= 0 && byte < bytes; }
  __device__ Pair& pair_at(int byte) const {
    const int within = byte & (element_bytes - 1);
    return *reinterpret_cast<Pair*>(start + (byte - within) * stride + within);
  }
};

/// Where a vector lies in the target.
struct Place {
  __device__ Place(const Copy& copy, char* to, unsigned index)
      : line(static_cast<int>(index / copy.vectors_per_line)),
        line_start(to + line * (copy.what.to.col_stride * copy.what.element_bytes)),
        byte(static_cast<int>(index % copy.vectors_per_line) * vector) {}

  int line;
  char* line_start;
  int byte;
};

/// A vector starts with a whole element.
__device__ uint4 converted(const plan::LineCopy& what, uint4 value) {
  constexpr std::uint32_t sign = 1U << 31;
  if (what.from.conjugated == what.to.conjugated) return value;
  return {value.x, what.element_bytes == vector ? value.y : value.y ^ sign, value.z,
          value.w ^ sign};
}

__device__ void write(const Line& line, int byte, uint4 value) {
  if (line.stride == 1 && byte >= 0 && byte + vector <= line.bytes) {
    *reinterpret_cast<uint4*>(line.start + byte) = value;
    return;
  }
  const std::uint32_t words[] = {value.x, value.y, value.z, value.w};
#pragma unroll
  for (int i = 0; i < pairs_in_vector; ++i) {
    if (line.has(byte + 2 * i)) line.pair_at(byte + 2 * i) = words[i / 2] >> 16 * (i % 2);
  }
}

/// For any strides, and for the ends of a matrix.
__device__ void copy_in_pairs(const Copy& copy, char* from, char* to, unsigned index) {
  const plan::LineCopy& what = copy.what;
  const int bytes = what.element_bytes;
  auto [line, line_start, byte] = Place(copy, to, index);
  if (what.to.row_stride == 1) byte -= misalignment_of(line_start);
  const Line source{from + line * (what.from.col_stride * bytes), what.from.row_stride, bytes,
                    line < what.given.lines ? what.given.length * bytes : 0};
  std::uint32_t words[pairs_in_vector / 2] = {};
#pragma unroll
  for (int i = 0; i < pairs_in_vector; ++i) {
    if (source.has(byte + 2 * i))
      words[i / 2] |= std::uint32_t{source.pair_at(byte + 2 * i)} << 16 * (i % 2);
  }
  write({line_start, what.to.row_stride, bytes, what.filled.length * bytes}, byte,
        converted(what, {words[0], words[1], words[2], words[3]}));
}

/// A vector on its way between contiguous lines.
class Move {
 public:
  /// Does not wait for memory. It reads bytes on either side too, and so declines near the ends of
  /// the source.
  __device__ void start(const Copy& copy, const char* from, char* to, unsigned index) {
    const plan::LineCopy& what = copy.what;
    const Place place(copy, to, index);
    byte_ = place.byte - misalignment_of(place.line_start);
    const std::int64_t offset = place.line * (what.from.col_stride * what.element_bytes) + byte_;
    if (place.line >= what.given.lines || offset - vector < copy.first_byte ||
        offset + 2 * vector > copy.end_byte)
      return;
    target_line_ = place.line_start;
    misalignment_ = misalignment_of(from + offset);
    const auto* aligned = reinterpret_cast<const uint4*>(from + offset - misalignment_);
    low_ = aligned[0];
    high_ = aligned[1];
  }

  __device__ bool is_under_way() const { return target_line_ != nullptr; }

  /// Zeros follow the end of the source's line.
  __device__ void finish(const plan::LineCopy& what) const {
    const int bytes = what.element_bytes;
    uint4 value = vector_across(low_, high_, misalignment_);
    if (const int left = what.given.length * bytes - byte_; left < vector) {
      const auto mask = [left](int at) {
        if (left <= at) return 0U;
        return left == at + 2 ? 0xffffU : ~0U;
      };
      value = {value.x & mask(0), value.y & mask(4), value.z & mask(8), value.w & mask(12)};
    }
    write({target_line_, 1, sizeof(Pair), what.filled.length * bytes}, byte_,
          converted(what, value));
  }

 private:
  uint4 low_{}, high_{};
  char* target_line_ = nullptr;
  int byte_ = 0, misalignment_ = 0;
};

/// Those of one thread, which lie `threads` apart.
__device__ void copy_vectors(const Copy& copy, char* from, char* to, unsigned first, unsigned end) {
  unsigned left = (1U << vectors_in_flight) - 1;  // a bit for each
  if (copy.what.from.row_stride == 1 && copy.what.to.row_stride == 1) {
    Move moves[vectors_in_flight];
#pragma unroll
    for (int i = 0; i < vectors_in_flight; ++i) moves[i].start(copy, from, to, first + i * threads);
#pragma unroll
    for (int i = 0; i < vectors_in_flight; ++i) {
      if (!moves[i].is_under_way()) continue;
      moves[i].finish(copy.what);
      left -= 1U << i;
    }
  }
#pragma unroll 1
  for (unsigned index = first; left != 0 && index < end; left /= 2, index += threads) {
    if (left % 2 != 0) copy_in_pairs(copy, from, to, index);
  }
}

__global__ void __launch_bounds__(threads, resident_blocks)
    copy_lines(const __grid_constant__ Copies copies) {
  const int block = static_cast<int>(blockIdx.x);
  int which = 0;
#pragma unroll
  for (int i = 1; i < most_copies; ++i) which += int{block >= copies.each[i].first_block};
  const Copy& copy = copies.each[which];
  const plan::LineCopy& what = copy.what;
  const unsigned within_copy = block - copy.first_block;
  const unsigned matrix = within_copy / copy.blocks_per_matrix;
  const unsigned first = within_copy % copy.blocks_per_matrix * block_vectors + threadIdx.x;
  const Address source(what.from, what, matrix);
  const Address target(what.to, what, matrix);

  ptx::wait_and_hold_later_kernels();  // cuBLAS may read its pointers before it waits
  char* from = source.matrix();
  char* to = target.matrix();
  if (what.only_misaligned) {
    const bool stays = misalignment_of(from) == 0 && misalignment_of(to) == 0;
    if (what.pointers != nullptr && first == 0) what.pointers[matrix] = stays ? from : to;
    if (stays) return;
  }
  const unsigned vectors = copy.vectors_per_line * what.filled.lines;
#pragma unroll 1
  for (unsigned index = first; index < vectors; index += copy.blocks_per_matrix * block_vectors)
    copy_vectors(copy, from, to, index, vectors);
}

}  // namespace

void launch_copies(std::span<const plan::LineCopy> copies, const Device& device,
                   cudaStream_t stream) {
  Copies all{};
  for (Copy& unused : all.each) unused.first_block = plan::max_blocks;
  int blocks = 0;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const plan::LineCopy& what = copies[i];
    const int bytes = what.element_bytes;
    const bool starts_aligned = plan::alignment_of_lines(what.to, bytes) == vector;
    const int vectors =
        ceil_div(what.filled.length * bytes + (starts_aligned ? 0 : vector - bytes), vector);
    int blocks_per_matrix = std::max(ceil_div(vectors * what.filled.lines, block_vectors), 1);
    // Most likely these blocks have nothing to do, so they are only as many as fill the card.
    if (what.only_misaligned) {
      blocks_per_matrix = std::min<std::int64_t>(
          blocks_per_matrix, std::max<std::int64_t>(resident_blocks * device.card.multiprocessors /
                                                        (what.batch.total * std::ssize(copies)),
                                                    1));
    }
    const Reach reach = reach_of(what.from, what.given.length, what.given.lines, Batch{});
    all.each[i] = {what,    reach.lowest * bytes, (reach.highest + 1) * bytes,
                   vectors, blocks_per_matrix,    blocks};
    blocks += blocks_per_matrix * static_cast<int>(what.batch.total);
  }
  launch(copy_lines, {blocks, threads, 0, device.overlaps_launches}, stream, all);
}

std::vector<const void*> all_packing_kernels() {
  return {reinterpret_cast<const void*>(copy_lines)};
}

}  // namespace cliffless::cuda
