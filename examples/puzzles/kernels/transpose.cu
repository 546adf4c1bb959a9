#include "transpose.hpp"

namespace {

constexpr int tile = 32;
constexpr int block_rows = 8;  // a block has tile × block_rows threads, and moves one tile
constexpr int tiles = side / tile;
static_assert(side % tile == 0, "the kernels check no bounds");

__global__ void copy(const float* __restrict__ in, float* __restrict__ out, int stride) {
  const int row = blockIdx.y * tile + threadIdx.y;
  const int col = blockIdx.x * tile + threadIdx.x;
  for (int i = 0; i < tile; i += block_rows)
    out[(row + i) * stride + col] = in[(row + i) * stride + col];
}

/// A warp reads 32 neighbours, and writes them to 32 different rows.
__global__ void naive(const float* __restrict__ in, float* __restrict__ out, int stride) {
  const int row = blockIdx.y * tile + threadIdx.y;
  const int col = blockIdx.x * tile + threadIdx.x;
  for (int i = 0; i < tile; i += block_rows)
    out[col * stride + row + i] = in[(row + i) * stride + col];
}

enum class Order { by_rows, diagonal };

/// Turns the tile in shared memory. With no padding, each of its columns lies in a single bank.
template <int Padding, Order BlockOrder = Order::by_rows>
__global__ void tiled(const float* __restrict__ in, float* __restrict__ out, int stride) {
  __shared__ float staged[tile][tile + Padding];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  // On a diagonal, blocks that run together differ in their columns both in `in` and in `out`.
  constexpr bool diagonal = BlockOrder == Order::diagonal;
  const int top = tile * (diagonal ? blockIdx.x : blockIdx.y);
  const int left = tile * (diagonal ? (blockIdx.x + blockIdx.y) % tiles : blockIdx.x);
  for (int i = 0; i < tile; i += block_rows)
    staged[y + i][x] = in[(top + y + i) * stride + left + x];
  __syncthreads();
  for (int i = 0; i < tile; i += block_rows)
    out[(left + y + i) * stride + top + x] = staged[x][y + i];
}

const dim3 grid(tiles, tiles);
const dim3 block(tile, block_rows);

}  // namespace

void copy_by_tiles(const float* in, float* out, int stride) {
  copy<<<grid, block>>>(in, out, stride);
}

void transpose_naive(const float* in, float* out, int stride) {
  naive<<<grid, block>>>(in, out, stride);
}

void transpose_tiled(const float* in, float* out, int stride) {
  tiled<0><<<grid, block>>>(in, out, stride);
}

void transpose_padded(const float* in, float* out, int stride) {
  tiled<1><<<grid, block>>>(in, out, stride);
}

void transpose_diagonal(const float* in, float* out, int stride) {
  tiled<1, Order::diagonal><<<grid, block>>>(in, out, stride);
}
