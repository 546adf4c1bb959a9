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
constexpr int chunk = 16;
constexpr int most_copies = 3;

using Pair = std::uint16_t;
constexpr int pairs_in_chunk = chunk / sizeof(Pair);

struct Chunk {
  std::uint32_t words[4];

  __device__ Pair pair(int i) const { return words[i / 2] >> 16 * (i % 2); }
};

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

/// Reads up to 14 bytes on either side too.
__device__ Chunk load_at_any_phase(const char* address) {
  const int phase = phase_of(address);
  const auto* aligned = reinterpret_cast<const uint4*>(address - phase);
  const uint4 low = aligned[0];
  const uint4 loaded = chunk_across(low, phase != 0 ? aligned[1] : low, phase);
  return {{loaded.x, loaded.y, loaded.z, loaded.w}};
}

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

/// Zeros follow the line's end.
__device__ Chunk read(const Line& line, int byte, const char* first, const char* end) {
  const char* address = line.start + byte;
  Chunk read{};
  if (line.stride == 1 && address - chunk >= first && address + 2 * chunk <= end) {
    read = load_at_any_phase(address);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int left = line.bytes - (byte + 4 * i);
      if (left < 4) read.words[i] &= left == 2 ? 0xffff : 0;
    }
    return read;
  }
#pragma unroll
  for (int i = 0; i < pairs_in_chunk; ++i) {
    if (line.has(byte + 2 * i))
      read.words[i / 2] |= std::uint32_t{line.pair_at(byte + 2 * i)} << 16 * (i % 2);
  }
  return read;
}

__device__ void write(const Line& line, int byte, const Chunk& value) {
  if (line.stride == 1 && byte >= 0 && byte + chunk <= line.bytes) {
    *reinterpret_cast<uint4*>(line.start + byte) = {value.words[0], value.words[1], value.words[2],
                                                    value.words[3]};
    return;
  }
#pragma unroll
  for (int i = 0; i < pairs_in_chunk; ++i) {
    if (line.has(byte + 2 * i)) line.pair_at(byte + 2 * i) = value.pair(i);
  }
}

__device__ void copy_chunk(const Copy& copy, char* from, char* to, unsigned index) {
  const plan::LineCopy& what = copy.what;
  const int bytes = what.element_bytes;
  const auto line = static_cast<int>(index / copy.chunks_per_line);
  const auto place = static_cast<int>(index % copy.chunks_per_line);
  const Line target{to + line * what.to.col_stride * bytes, what.to.row_stride, bytes,
                    what.filled.length * bytes};
  const int byte = place * chunk - (target.stride == 1 ? phase_of(target.start) : 0);
  Chunk value{};
  if (line < what.given.lines) {
    const Line source{from + line * what.from.col_stride * bytes, what.from.row_stride, bytes,
                      what.given.length * bytes};
    value = read(source, byte, from + copy.first_byte, from + copy.end_byte);
  }
  write(target, byte, value);
}

__global__ void __launch_bounds__(threads) copy_lines(const __grid_constant__ Copies copies) {
  const int block = static_cast<int>(blockIdx.x);
  const Copy& copy = copies.each[(block >= copies.each[1].first_block ? 1 : 0) +
                                 (block >= copies.each[2].first_block ? 1 : 0)];
  const plan::LineCopy& what = copy.what;
  const unsigned within_copy = block - copy.first_block;
  const unsigned matrix = within_copy / copy.blocks_per_matrix;
  const unsigned first = within_copy % copy.blocks_per_matrix * threads + threadIdx.x;

  ptx::wait_and_hold_later_kernels();  // cuBLAS may read its pointers before it waits
  char* from = matrix_address(what.from, what.batch, matrix, what.element_bytes);
  char* to = matrix_address(what.to, what.batch, matrix, what.element_bytes);
  if (what.only_misaligned) {
    const bool stays = phase_of(from) == 0 && phase_of(to) == 0;
    if (what.pointers != nullptr && first == 0) what.pointers[matrix] = stays ? from : to;
    if (stays) return;
  }
  const unsigned chunks = copy.chunks_per_line * what.filled.lines;
#pragma unroll 1
  for (unsigned index = first; index < chunks; index += copy.blocks_per_matrix * threads)
    copy_chunk(copy, from, to, index);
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
    int blocks_per_matrix = std::max(ceil_div(chunks * what.filled.lines, threads), 1);
    // Most likely these blocks have nothing to do, so they are only as many as fill the card.
    if (what.only_misaligned) {
      blocks_per_matrix = std::min<std::int64_t>(
          blocks_per_matrix,
          ceil_div(std::int64_t{4} * device.facts.multiprocessors, what.batch.total));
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
