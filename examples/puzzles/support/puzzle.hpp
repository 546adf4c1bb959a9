// What every puzzle needs: device memory, a learner's stopwatch, and the command line.
#pragma once

#include <cuda_runtime_api.h>

#include <cliffless/measure.hpp>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

inline void require(bool condition, const char* complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

inline void check(cudaError_t status) {
  require(status == cudaSuccess, cudaGetErrorString(status));
}

/// `count` elements in device memory. There may be several copies, for calls to take in turn.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t count, int copies = 1) : count_(count) {
    void* data = nullptr;
    check(cudaMalloc(&data, copies * bytes()));
    data_.reset(static_cast<T*>(data));
  }

  explicit DeviceArray(const std::vector<T>& values, int copies = 1)
      : DeviceArray(values.size(), copies) {
    check(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyHostToDevice));
    for (int copy = 1; copy < copies; ++copy)
      check(cudaMemcpy(data(copy), data(), bytes(), cudaMemcpyDeviceToDevice));
  }

  [[nodiscard]] T* data(std::size_t copy = 0) const { return data_.get() + copy * count_; }
  [[nodiscard]] std::size_t bytes() const { return count_ * sizeof(T); }
  [[nodiscard]] cliffless_range range() const { return {data(), bytes()}; }

  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(count_);
    check(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  std::size_t count_;
  std::unique_ptr<T, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
};

/// Seconds between two events, as a learner takes them: with no warm-up, from one sample, and with
/// no question whether anything ran.
template <class Work>
double stopwatch(const Work& work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  work();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds * 1e-3;
}

/// Runs `answer`, or with the argument "flawed" the other. Returns the exit status.
inline int run_puzzle(int argc, char** argv, void (*answer)(), void (*flawed)()) {
  enum { failed = 1, bad_usage = 2, no_gpu = 77 };
  if (argc > 2 || (argc == 2 && std::string_view(argv[1]) != "flawed")) {
    std::fprintf(stderr, "usage: %s [flawed]\n", argv[0]);
    return bad_usage;
  }
  int devices = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    std::fprintf(stderr, "%s: there is no GPU to run on: %s\n", argv[0],
                 cudaGetErrorString(status));
    return no_gpu;
  }
  try {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0));
    check(cudaSetDevice(0));
    std::printf("%s, CUDA %d.%d\n", device.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    (argc == 2 ? flawed : answer)();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return failed;
  }
}
