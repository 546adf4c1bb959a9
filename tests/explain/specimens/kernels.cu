// Specimens whose flaw, or whose virtue, is in a kernel or its launch.
#include <algorithm>
#include <array>

#include "specimen.cuh"

namespace specimens {
namespace {

constexpr int count = 1 << 25;
constexpr int times = 5;

int multiprocessors() {
  int number = 0;
  check(cudaDeviceGetAttribute(&number, cudaDevAttrMultiProcessorCount, 0));
  return number;
}

/// So much shared memory that a multiprocessor holds only one block.
template <class Kernel>
int hog_shared_memory(Kernel kernel) {
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  return bytes;
}

__global__ void scale(float* data, int size) {
  for (int i = thread_index(); i < size; i += gridDim.x * blockDim.x) data[i] *= 2;
}

__device__ float iterate(float x, float factor, int steps) {
  for (int step = 0; step < steps; ++step) x = x * factor + 1;
  return x;
}

__global__ void polynomial(float* data, int steps) {
  data[thread_index()] = iterate(data[thread_index()], 0.5F, steps);
}

void too_few_blocks(bool is_flawed) {
  float* data = device_array(count);
  repeat(times, [&] { scale<<<is_flawed ? 4 : 4096, 256>>>(data, count); });
}

void partial_warps(bool is_flawed) {
  float* data = device_array(count);
  const int threads = is_flawed ? 8 : 128;
  repeat(times, [&] { polynomial<<<(1 << 20) / threads, threads>>>(data, 4096); });
}

void low_occupancy(bool is_flawed) {
  float* data = device_array(count);
  const int shared_bytes = is_flawed ? hog_shared_memory(scale) : 0;
  repeat(times, [&] { scale<<<8192, 128, shared_bytes>>>(data, count); });
}

constexpr int threads_in_all = 1 << 18;

template <int MostThreads>
__global__ void __launch_bounds__(MostThreads, 1) mix(float* data, int rounds) {
  constexpr int size = 96;
  float values[size];
#pragma unroll
  for (int i = 0; i < size; ++i) values[i] = data[i * threads_in_all + thread_index()];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < size; ++i) values[i] += values[(i + 17) % size] * values[(i + 41) % size];
  }
#pragma unroll
  for (int i = 0; i < size; ++i) data[i * threads_in_all + thread_index()] = values[i];
}

void register_spill(bool is_flawed) {
  float* data = device_array(count);
  const auto kernel = is_flawed ? mix<1024> : mix<256>;
  repeat(times, [&] { kernel<<<threads_in_all / 256, 256>>>(data, 200); });
}

template <bool IsIndexed>
__global__ void smooth(float* data, int rounds, int step) {
  constexpr int size = 32;
  float window[size];
#pragma unroll
  for (int i = 0; i < size; ++i) window[i] = data[i * threads_in_all + thread_index()];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < size; ++i) window[i] += 0.5F * window[(i + (IsIndexed ? step : 5)) % size];
  }
#pragma unroll
  for (int i = 0; i < size; ++i) data[i * threads_in_all + thread_index()] = window[i];
}

void local_array(bool is_flawed) {
  float* data = device_array(count);
  const auto kernel = is_flawed ? smooth<true> : smooth<false>;
  repeat(times, [&] { kernel<<<threads_in_all / 256, 256>>>(data, 400, 5); });
}

void debug_build(bool is_flawed) {
  float* data = device_array(count);
  repeat(times, [&] {
    is_flawed ? scale_in_debug_build(data, count) : scale<<<4096, 256>>>(data, count);
  });
}

void ptx_jit(bool is_flawed) {
  float* data = device_array(count);
  repeat(times,
         [&] { is_flawed ? scale_from_ptx(data, count) : scale<<<4096, 256>>>(data, count); });
}

constexpr int side = 4096;
constexpr int tile = 32;
constexpr int tile_rows = 8;

__global__ void transpose_naively(float* out, const float* in) {
  const int x = blockIdx.x * tile + threadIdx.x;
  for (int row = threadIdx.y; row < tile; row += tile_rows) {
    const int y = blockIdx.y * tile + row;
    out[x * side + y] = in[y * side + x];
  }
}

template <int Padding>
__global__ void transpose_by_tiles(float* out, const float* in) {
  __shared__ float box[tile][tile + Padding];
#pragma unroll
  for (int i = 0; i < tile; i += tile_rows) {
    const int row = threadIdx.y + i;
    box[row][threadIdx.x] = in[(blockIdx.y * tile + row) * side + blockIdx.x * tile + threadIdx.x];
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < tile; i += tile_rows) {
    const int row = threadIdx.y + i;
    out[(blockIdx.x * tile + row) * side + blockIdx.y * tile + threadIdx.x] = box[threadIdx.x][row];
  }
}

void transpose(void (*kernel)(float*, const float*)) {
  const float* in = device_array(side * side);
  float* out = device_array(side * side);
  repeat(times,
         [&] { kernel<<<dim3(side / tile, side / tile), dim3(tile, tile_rows)>>>(out, in); });
}

void uncoalesced(bool is_flawed) {
  transpose(is_flawed ? transpose_naively : transpose_by_tiles<1>);
}

void bank_conflict(bool is_flawed) {
  transpose(is_flawed ? transpose_by_tiles<0> : transpose_by_tiles<1>);
}

__global__ void branch(float* data, int threads_alike, int steps) {
  float x = data[thread_index()];
  switch (threadIdx.x / threads_alike % 4) {
    case 0: x = iterate(x, 0.5F, steps); break;
    case 1:
      for (int step = 0; step < steps; ++step) x = x * x - 0.5F;
      break;
    case 2:
      for (int step = 0; step < steps; ++step) x = fabsf(x) * 0.25F - 2;
      break;
    default:
      for (int step = 0; step < steps; ++step) x = x * -x + 0.25F;
  }
  data[thread_index()] = x;
}

void divergence(bool is_flawed) {
  float* data = device_array(count);
  repeat(times, [&] { branch<<<8192, 256>>>(data, is_flawed ? 1 : 32, 2048); });
}

/// A warp adds to one line of the table at a time.
__global__ void tally(unsigned* table, int lines) {
  for (int i = 0; i < 16; ++i)
    atomicAdd(&table[(thread_index() / 32 * 16 + i) % lines * 32 + threadIdx.x % 32], i);
}

void memory_imbalance(bool is_flawed) {
  auto* table = device_array<unsigned>(32 << 16);
  repeat(times, [&] { tally<<<8192, 256>>>(table, is_flawed ? 1 : 1 << 16); });
}

// Each of the rest looks like a flaw by some simple measure, and is none.

__global__ void copy_widely(float4* out, const float4* in) {
  constexpr int loads = 32;
  const int first = blockIdx.x * blockDim.x * loads + threadIdx.x;
  float4 values[loads];
#pragma unroll
  for (int i = 0; i < loads; ++i) values[i] = in[first + i * blockDim.x];
#pragma unroll
  for (int i = 0; i < loads; ++i) out[first + i * blockDim.x] = values[i];
}

void fast_with_few_warps(bool /*is_flawed*/) {
  const auto* in = device_array<float4>(count);
  auto* out = device_array<float4>(count);
  const int shared_bytes = hog_shared_memory(copy_widely);
  repeat(times, [&] { copy_widely<<<count / 32 / 128, 128, shared_bytes>>>(out, in); });
}

__global__ void eight_chains(float* data, float factor, int steps) {
  float sums[8];
  for (int i = 0; i < 8; ++i) sums[i] = data[thread_index()] + i;
#pragma unroll 32
  for (int step = 0; step < steps; ++step) {
    for (float& sum : sums) sum = sum * factor + 1;
  }
  for (int i = 1; i < 8; ++i) sums[0] += sums[i];
  data[thread_index()] = sums[0];
}

void arithmetic_with_few_warps(bool /*is_flawed*/) {
  float* data = device_array(count);
  const int shared_bytes = hog_shared_memory(eight_chains);
  repeat(times,
         [&] { eight_chains<<<4 * multiprocessors(), 256, shared_bytes>>>(data, 0.5F, 8192); });
}

void small_grids_side_by_side(bool /*is_flawed*/) {
  constexpr int blocks = 16;
  float* data = device_array(count);
  std::array<cudaStream_t, 8> streams = {};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  repeat(times, [&] {
    for (std::size_t i = 0; i < streams.size(); ++i)
      polynomial<<<blocks, 1024, 0, streams[i]>>>(data + i * blocks * 1024, 1 << 18);
  });
}

/// All the threads of a warp read the same element of a.
__global__ void multiply_naively(float* c, const float* a, const float* b, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}

__global__ void multiply_by_tiles(float* c, const float* a, const float* b, int n) {
  __shared__ float left[16][16];
  __shared__ float right[16][16];
  const int row = blockIdx.y * 16 + threadIdx.y;
  const int col = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    left[threadIdx.y][threadIdx.x] = a[row * n + first + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

void broadcasts(bool /*is_flawed*/) {
  constexpr int n = 1024;
  float* data = device_array(3 * n * n);
  repeat(times, [&] {
    multiply_naively<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(data, data + n * n, data + 2 * n * n, n);
    multiply_by_tiles<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(data, data + n * n, data + 2 * n * n,
                                                              n);
  });
}

__global__ void lengths(float* out, const float3* points) {
  const float3 p = points[thread_index()];
  out[thread_index()] = sqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
}

void small_structs(bool /*is_flawed*/) {
  const auto* points = device_array<float3>(count);
  float* out = device_array(count);
  repeat(times, [&] { lengths<<<count / 256, 256>>>(out, points); });
}

__global__ void sum_by_tree(float* sums, const float* data, int size) {
  __shared__ float partial[256];
  float sum = 0;
  for (int i = thread_index(); i < size; i += gridDim.x * blockDim.x) sum += data[i];
  partial[threadIdx.x] = sum;
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

/// It ends with a single block.
void reduction(bool /*is_flawed*/) {
  const float* data = device_array(count);
  float* sums = device_array(2049);
  repeat(times, [&] {
    sum_by_tree<<<2048, 256>>>(sums, data, count);
    sum_by_tree<<<1, 256>>>(sums + 2048, sums, 2048);
  });
}

constexpr auto all = std::to_array<Specimen>({
    {"too-few-blocks", too_few_blocks},
    {"partial-warps", partial_warps},
    {"low-occupancy", low_occupancy},
    {"register-spill", register_spill},
    {"local-array", local_array},
    {"debug-build", debug_build},
    {"ptx-jit", ptx_jit},
    {"uncoalesced", uncoalesced},
    {"bank-conflict", bank_conflict},
    {"divergence", divergence},
    {"memory-imbalance", memory_imbalance},
    {"fast-with-few-warps", fast_with_few_warps},
    {"arithmetic-with-few-warps", arithmetic_with_few_warps},
    {"small-grids-side-by-side", small_grids_side_by_side},
    {"broadcasts", broadcasts},
    {"small-structs", small_structs},
    {"reduction", reduction},
});

}  // namespace

const Specimen* kernel_specimen(std::string_view name) {
  const auto* found = std::find_if(all.begin(), all.end(),
                                   [name](const Specimen& one) { return one.name == name; });
  return found != all.end() ? found : nullptr;
}

}  // namespace specimens
