// Copies matrices between any two alignments. A thread writes aligned chunks of 16 bytes, each cut
// from two aligned chunks of the source. Elements of any size move as pairs of bytes.
#include <algorithm>
#include <cstdint>

#include "cuda/packing/launch.hpp"
#include "cuda/ptx/grid_overlap.cuh"
#include "cuda/runtime/launch.hpp"
#include "cuda/tiles/chunk.cuh"

namespace cliffless::cuda {
namespace {

constexpr int threads = 256;
constexpr int resident_blocks = 3;
constexpr int chunks_in_flight = 4;  ///< of a thread; with one, memory is idle a fifth of the time
constexpr int block_chunks = threads * chunks_in_flight;
constexpr int chunk = 16;
constexpr int most_copies = 3;

using Pair = std::uint16_t;
constexpr int pairs_in_chunk = chunk / sizeof(Pair);

struct Copy {
  plan::LineCopy what;
  std::int64_t first_byte, end_byte;  ///< of a source matrix, from its origin
  int chunks_per_line, blocks_per_matrix;
  int first_block;
};

struct Copies {
  Copy each[most_copies];
};

__device__ int phase_of(const char* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % chunk);
}

/// As much of a matrix's address as can be worked out while the kernel before may still be running.
class Whereabouts {
 public:
  __device__ Whereabouts(const Operand& operand, const plan::LineCopy& what, unsigned index)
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

/// One chunk on its way. load() does not wait for memory, so that several can be under way.
class Move {
 public:
  __device__ void load(const Copy& copy, char* from, char* to, unsigned index) {
    const plan::LineCopy& what = copy.what;
    const int bytes = what.element_bytes;
    const auto line = static_cast<int>(index / copy.chunks_per_line);
    const auto place = static_cast<int>(index % copy.chunks_per_line);
    target_line_ = to + line * (what.to.col_stride * bytes);
    byte_ = place * chunk - (what.to.row_stride == 1 ? phase_of(target_line_) : 0);
    const Line source{from + line * (what.from.col_stride * bytes), what.from.row_stride, bytes,
                      line < what.given.lines ? what.given.length * bytes : 0};
    // The two chunks take in bytes on either side, which must belong to the source.
    const char* address = source.start + byte_;
    if (source.stride == 1 && source.bytes > 0 && address - chunk >= from + copy.first_byte &&
        address + 2 * chunk <= from + copy.end_byte) {
      phase_ = phase_of(address);
      const auto* aligned = reinterpret_cast<const uint4*>(address - phase_);
      const uint4 chunks[] = {aligned[0], aligned[1]};
      memcpy(words_, chunks, sizeof words_);
      return;
    }
    phase_ = in_pairs;
#pragma unroll
    for (int i = 0; i < pairs_in_chunk; ++i)
      words_[i] = source.has(byte_ + 2 * i) ? source.pair_at(byte_ + 2 * i) : 0;
  }

  __device__ void store(const plan::LineCopy& what) const {
    const int bytes = what.element_bytes;
    const uint4 value = phase_ == in_pairs ? joined() : cut(what.given.length * bytes - byte_);
    const Line target{target_line_, what.to.row_stride, bytes, what.filled.length * bytes};
    if (target.stride == 1 && byte_ >= 0 && byte_ + chunk <= target.bytes) {
      *reinterpret_cast<uint4*>(target.start + byte_) = value;
      return;
    }
    const std::uint32_t words[] = {value.x, value.y, value.z, value.w};
#pragma unroll
    for (int i = 0; i < pairs_in_chunk; ++i) {
      if (target.has(byte_ + 2 * i)) target.pair_at(byte_ + 2 * i) = words[i / 2] >> 16 * (i % 2);
    }
  }

 private:
  static constexpr int in_pairs = -1;

  __device__ uint4 joined() const {
    const auto word = [this](int i) { return words_[2 * i] | words_[2 * i + 1] << 16; };
    return {word(0), word(1), word(2), word(3)};
  }

  /// Zeros follow the `left` bytes up to the line's end.
  __device__ uint4 cut(int left) const {
    const uint4 all = chunk_across({words_[0], words_[1], words_[2], words_[3]},
                                   {words_[4], words_[5], words_[6], words_[7]}, phase_);
    if (left >= chunk) return all;
    const auto mask = [left](int byte) {
      return left <= byte ? 0 : ~0U >> (left == byte + 2 ? 16 : 0);
    };
    return {all.x & mask(0), all.y & mask(4), all.z & mask(8), all.w & mask(12)};
  }

  std::uint32_t words_[pairs_in_chunk];  ///< two chunks of the source, or a pair in each
  int phase_;                            ///< of the wanted bytes in those chunks, or in_pairs
  char* target_line_;
  int byte_;  ///< in the line
};

__global__ void __launch_bounds__(threads, resident_blocks)
    copy_lines(const __grid_constant__ Copies copies) {
  const int block = static_cast<int>(blockIdx.x);
  const Copy& copy = copies.each[(block >= copies.each[1].first_block ? 1 : 0) +
                                 (block >= copies.each[2].first_block ? 1 : 0)];
  const plan::LineCopy& what = copy.what;
  const unsigned within_copy = block - copy.first_block;
  const unsigned matrix = within_copy / copy.blocks_per_matrix;
  const unsigned first = within_copy % copy.blocks_per_matrix * block_chunks + threadIdx.x;
  const Whereabouts source(what.from, what, matrix);
  const Whereabouts target(what.to, what, matrix);

  ptx::wait_and_hold_later_kernels();  // cuBLAS may read its pointers before it waits
  char* from = source.matrix();
  char* to = target.matrix();
  if (what.only_misaligned) {
    const bool stays = phase_of(from) == 0 && phase_of(to) == 0;
    if (what.pointers != nullptr && first == 0) what.pointers[matrix] = stays ? from : to;
    if (stays) return;
  }
  const unsigned chunks = copy.chunks_per_line * what.filled.lines;
#pragma unroll 1
  for (unsigned index = first; index < chunks; index += copy.blocks_per_matrix * block_chunks) {
    Move moves[chunks_in_flight];
#pragma unroll
    for (int i = 0; i < chunks_in_flight; ++i) {
      if (index + i * threads < chunks) moves[i].load(copy, from, to, index + i * threads);
    }
#pragma unroll
    for (int i = 0; i < chunks_in_flight; ++i) {
      if (index + i * threads < chunks) moves[i].store(what);
    }
  }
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
    const bool starts_aligned = plan::alignment_of_lines(what.to, bytes) == chunk;
    const int chunks =
        ceil_div(what.filled.length * bytes + (starts_aligned ? 0 : chunk - bytes), chunk);
    int blocks_per_matrix = std::max(ceil_div(chunks * what.filled.lines, block_chunks), 1);
    // Most likely these blocks have nothing to do, so they are only as many as fill the card.
    if (what.only_misaligned) {
      blocks_per_matrix = std::min<std::int64_t>(
          blocks_per_matrix, std::max<std::int64_t>(resident_blocks * device.facts.multiprocessors /
                                                        (what.batch.total * std::ssize(copies)),
                                                    1));
    }
    const Reach reach = reach_of(what.from, what.given.length, what.given.lines, Batch{});
    all.each[i] = {what,   reach.lowest * bytes, (reach.highest + 1) * bytes,
                   chunks, blocks_per_matrix,    blocks};
    blocks += blocks_per_matrix * static_cast<int>(what.batch.total);
  }
  launch(copy_lines, {blocks, threads, 0, device.overlaps_launches}, stream, all);
}

std::vector<const void*> all_packing_kernels() {
  return {reinterpret_cast<const void*>(copy_lines)};
}

}  // namespace cliffless::cuda
