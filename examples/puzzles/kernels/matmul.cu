#include "matmul.hpp"

namespace {

template <L1 Cache>
__device__ float load(const float* address) {
  return Cache == L1::bypassed ? __ldcg(address) : *address;
}

template <L1 Cache = L1::used>
__device__ float load_or_zero(const float* matrix, int n, int row, int col) {
  return row < n && col < n ? load<Cache>(&matrix[row + col * n]) : 0;
}

/// Two loads from global memory for each multiply-add.
template <L1 Cache>
__global__ void naive(Operands operands) {
  const auto [a, b, c, n] = operands;
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const int col = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || col >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += load<Cache>(&a[row + k * n]) * load<Cache>(&b[k + col * n]);
  c[row + col * n] = sum;
}

/// Tile times fewer of those, but two loads from shared memory for each multiply-add.
template <int Tile, L1 Cache>
__global__ void tiled(Operands operands) {
  __shared__ float a_tile[Tile][Tile];
  __shared__ float b_tile[Tile][Tile];
  const auto [a, b, c, n] = operands;
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.x * Tile + x;
  const int col = blockIdx.y * Tile + y;
  float sum = 0;
  for (int first = 0; first < n; first += Tile) {
    a_tile[y][x] = load_or_zero<Cache>(a, n, row, first + y);
    b_tile[y][x] = load_or_zero<Cache>(b, n, first + x, col);
    __syncthreads();
    for (int k = 0; k < Tile; ++k) sum += a_tile[k][x] * b_tile[y][k];
    __syncthreads();
  }
  if (row < n && col < n) c[row + col * n] = sum;
}

constexpr int block = 16;  // threads along each side
constexpr int patch = 8;   // outputs along each side, for one thread

/// A thread keeps 8×8 sums in registers, so 16 loads from shared memory feed 64 multiply-adds.
__global__ void register_blocked(Operands operands) {
  __shared__ float a_tile[block][block * patch];
  __shared__ float b_tile[block * patch][block];
  const auto [a, b, c, n] = operands;
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const auto row = [x](int i) { return (blockIdx.x * patch + i) * block + x; };
  const auto col = [y](int j) { return (blockIdx.y * patch + j) * block + y; };
  float sums[patch][patch] = {};
  for (int first = 0; first < n; first += block) {
    for (int i = 0; i < patch; ++i) {
      a_tile[y][i * block + x] = load_or_zero(a, n, row(i), first + y);
      b_tile[i * block + y][x] = load_or_zero(b, n, first + x, col(i));
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < block; ++k) {
      for (int i = 0; i < patch; ++i) {
        for (int j = 0; j < patch; ++j)
          sums[i][j] += a_tile[k][i * block + x] * b_tile[j * block + y][k];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < patch; ++i) {
    for (int j = 0; j < patch; ++j) {
      if (row(i) < n && col(j) < n) c[row(i) + col(j) * n] = sums[i][j];
    }
  }
}

/// Square blocks of `threads` a side, in which each thread has `outputs` a side.
void launch(void (*kernel)(Operands), Operands operands, int threads, int outputs = 1) {
  const int blocks = (operands.n - 1) / (threads * outputs) + 1;
  kernel<<<dim3(blocks, blocks), dim3(threads, threads)>>>(operands);
}

}  // namespace

template <L1 Cache>
void multiply_naive(Operands operands) {
  launch(naive<Cache>, operands, block);
}

template <int Tile, L1 Cache>
void multiply_tiled(Operands operands) {
  launch(tiled<Tile, Cache>, operands, Tile);
}

void multiply_register_blocked(Operands operands) {
  launch(register_blocked, operands, block, patch);
}

template void multiply_naive<L1::used>(Operands);
template void multiply_naive<L1::bypassed>(Operands);
template void multiply_tiled<4>(Operands);
template void multiply_tiled<16>(Operands);
template void multiply_tiled<16, L1::bypassed>(Operands);
template void multiply_tiled<32>(Operands);
template void multiply_tiled<64>(Operands);
