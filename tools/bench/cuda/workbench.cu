#include <cuda_runtime.h>

#include <string>

#include "bench/cuda/entry.hpp"

namespace cliffless::bench {
namespace {

constexpr int blocks = 2048;
constexpr int threads = 256;

void must(cudaError_t status, const std::string& action) {
  if (status == cudaSuccess) return;
  throw Error(status == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::device_error,
              "could not " + action + ": " + cudaGetErrorString(status));
}

template <class Body>
__device__ void for_each_index(std::int64_t first, std::int64_t end, const Body& body) {
  for (std::int64_t i = first + blockIdx.x * threads + threadIdx.x; i < end; i += blocks * threads)
    body(i);
}

template <class T>
__global__ void randomize_kernel(T* data, std::int64_t first, std::int64_t end) {
  for_each_index(first, end, [=](std::int64_t i) { data[i] = random_element<T>(i); });
}

__global__ void pointers_kernel(char** array, std::int64_t count, char* first, std::int64_t step) {
  for_each_index(0, count, [=](std::int64_t i) { array[i] = first + i * step; });
}

constexpr int reads_per_thread = 4;

/// The store, which hardly ever happens, makes the compiler keep the loads.
__global__ void read_kernel(const uint4* chunks, std::int64_t count, Verdict* unused) {
  const std::int64_t first = std::int64_t{blockIdx.x} * threads * reads_per_thread + threadIdx.x;
  uint4 loaded[reads_per_thread];
  for (int i = 0; i < reads_per_thread; ++i)
    loaded[i] = first + i * threads < count ? chunks[first + i * threads] : uint4{};
  unsigned mix = 0;
  for (const uint4 chunk : loaded) mix ^= chunk.x ^ chunk.y ^ chunk.z ^ chunk.w;
  if (mix == 1) unused->error = 0;
}

__device__ GemmCheck::Place place_of(const GemmCheck& check, std::int64_t index) {
  const std::int64_t column = index / check.m;
  return {index % check.m, column % check.n, column / check.n};
}

__device__ void report(const Verdict& verdict, Verdict* overall) {
  if (!verdict.right) overall->right = false;
  // Doubles without a sign are ordered as their bits are.
  atomicMax(reinterpret_cast<long long*>(&overall->error), __double_as_longlong(verdict.error));
}

template <class T>
__global__ void check_kernel(GemmCheck check, Verdict* overall) {
  const std::int64_t count = check.m * check.n * check.batch;
  Verdict worst;
  for_each_index(0, count, [&](std::int64_t index) {
    const Verdict verdict =
        check.element<T>(place_of(check, index), (count - 1 - index) % check.sampling == 0);
    worst = {fmax(worst.error, verdict.error), worst.right && verdict.right};
  });
  report(worst, overall);
}

/// For few elements, whose sums may be very long: a block takes each.
template <class T>
__global__ void check_few_kernel(GemmCheck check, Verdict* overall) {
  __shared__ double parts[threads][3];
  for (std::int64_t index = blockIdx.x; index < check.m * check.n * check.batch; index += blocks) {
    ExactSum sum = check.terms<T>(place_of(check, index), threadIdx.x, threads);
    __syncthreads();
    auto& [value, lost, scale] = parts[threadIdx.x];
    value = sum.value, lost = sum.lost, scale = sum.scale;
    __syncthreads();
    if (threadIdx.x != 0) continue;
    for (int part = 1; part < threads; ++part)
      sum.add({parts[part][0], parts[part][1], parts[part][2]});
    report(check.judge<T>(place_of(check, index), sum), overall);
  }
}

__global__ void check_transpose_kernel(TransposeCheck check, Verdict* overall) {
  for_each_index(0, check.count(), [&](std::int64_t index) {
    if (!check.is_right(index)) *overall = {HUGE_VAL, false};
  });
}

template <class T>
std::unique_ptr<T, cudaError_t (*)(void*)> allocate(std::size_t bytes) {
  T* data = nullptr;
  must(cudaMalloc(&data, bytes), "allocate " + std::to_string(bytes) + " bytes on the GPU");
  return {data, cudaFree};
}

class CudaWorkbench final : public Workbench {
 public:
  explicit CudaWorkbench(std::size_t bytes) : memory_(allocate<char>(bytes)) {}

  [[nodiscard]] char* memory() const override { return memory_.get(); }

  void randomize(Type type, void* data, std::int64_t first, std::int64_t end) override {
    with_element(type, [&]<class T>(T) {
      randomize_kernel<<<blocks, threads>>>(static_cast<T*>(data), first, end);
    });
    must(cudaGetLastError(), "make random data");
  }

  void write_pointers(char** array, std::int64_t count, char* first, std::int64_t step) override {
    pointers_kernel<<<blocks, threads>>>(array, count, first, step);
    must(cudaGetLastError(), "write a pointer array");
  }

  void copy(char* to, const char* from, std::int64_t bytes) override {
    must(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice), "copy");
  }

  void read(const char* from, std::int64_t bytes) override {
    const auto count = bytes / static_cast<int>(sizeof(uint4));
    read_kernel<<<(count - 1) / (threads * reads_per_thread) + 1, threads>>>(
        reinterpret_cast<const uint4*>(from), count, verdict_.get());
    must(cudaGetLastError(), "read");
  }

  void transfer(void* to, const void* from, std::size_t bytes) override {
    must(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy between the host and the GPU");
    must(cudaDeviceSynchronize(), "finish a copy");
  }

  Verdict check(const GemmCheck& check) override {
    const bool is_few = check.m * check.n * check.batch <= 4 * blocks;
    return with_element(check.type, [&]<class T>(T) {
      return verdict_of(is_few ? check_few_kernel<T> : check_kernel<T>, check);
    });
  }

  Verdict check(const TransposeCheck& check) override {
    return verdict_of(check_transpose_kernel, check);
  }

  [[nodiscard]] double check_budget() const override { return 1e10; }

 private:
  template <class Check>
  Verdict verdict_of(void (*kernel)(Check, Verdict*), const Check& check) {
    Verdict verdict;
    must(cudaMemcpy(verdict_.get(), &verdict, sizeof verdict, cudaMemcpyDefault),
         "start the check");
    kernel<<<blocks, threads>>>(check, verdict_.get());
    must(cudaGetLastError(), "start the check");
    must(cudaMemcpy(&verdict, verdict_.get(), sizeof verdict, cudaMemcpyDefault),
         "finish the check");
    return verdict;
  }

  std::unique_ptr<char, cudaError_t (*)(void*)> memory_;
  std::unique_ptr<Verdict, cudaError_t (*)(void*)> verdict_ = allocate<Verdict>(sizeof(Verdict));
};

}  // namespace

std::unique_ptr<Workbench> make_cuda_workbench(const Context& context, std::size_t bytes) {
  must(cudaSetDevice(context.device()), "select the device");
  return std::make_unique<CudaWorkbench>(bytes);
}

}  // namespace cliffless::bench
