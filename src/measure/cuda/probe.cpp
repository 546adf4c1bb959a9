#include "measure/cuda/probe.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "core/cuda/check.hpp"
#include "core/cuda/scratch.hpp"
#include "measure/ceilings.hpp"
#include "measure/cuda/event.hpp"
#include "measure/cuda/kernels.hpp"
#include "measure/method.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

using measuring::Memory;

Memory allocate_pinned(std::size_t bytes) {
  void* data = nullptr;
  check(cudaHostAlloc(&data, bytes, cudaHostAllocMapped), "allocate pinned host memory");
  return {static_cast<char*>(data), [](char* pinned) { cudaFreeHost(pinned); }};
}

/// Keeps a stream from starting until this goes out of scope, by an exception too.
class Hold {
 public:
  Hold(Gate* gate, cudaStream_t stream) : gate_(gate) {
    gate->open = 0;
    gate->timed_out = 0;
    launch_wait_at(gate, stream);
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { gate_->open = 1; }

 private:
  Gate* gate_;
};

class CudaProbe final : public measuring::Probe {
 public:
  CudaProbe(const ContextState& state, cudaStream_t stream)
      : current_(state), ordinal_(state.device().ordinal), stream_(stream) {
    if (is_captured(stream)) refuse("the context's stream is capturing a graph");
  }

  [[nodiscard]] bool is_asynchronous() const override { return true; }

  [[nodiscard]] cliffless_device_info describe() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal_), "query the device");
    cliffless_device_info info{};
    std::string_view(properties.name).copy(info.name, sizeof info.name - 1);
    info.architecture = 10 * properties.major + properties.minor;
    info.processors = properties.multiProcessorCount;
    check(cudaDriverGetVersion(&info.driver), "query the driver");
    info.runtime = CUDART_VERSION;
    check(cudaMemGetInfo(&info.free_bytes, &info.memory_bytes), "query the device's memory");
    info.cache_bytes = cache_bytes();
    return info;
  }

  [[nodiscard]] std::size_t cache_bytes() const override {
    return device_attribute(cudaDevAttrL2CacheSize, ordinal_);
  }

  Memory allocate(std::size_t bytes) override {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes), "allocate device memory for measuring");
    return {static_cast<char*>(data), [](char* memory) { cudaFree(memory); }};
  }

  void fill(void* data, int byte, std::size_t bytes) override {
    check(cudaMemsetAsync(data, byte, bytes, stream_), "fill an output");
  }

  /// By reading: lines left dirty would be written back at the expense of the timed work.
  void evict_cache() override {
    const std::size_t bytes = 2 * cache_bytes();
    if (!ballast_) {
      ballast_ = allocate(bytes);
      fill(ballast_.get(), 1, bytes);
    }
    launch_copy(nullptr, ballast_.get(), bytes, stream_);
  }

  void launch_nothing() override { cuda::launch_nothing(stream_); }
  void wait() override { check(cudaStreamSynchronize(stream_), "finish the work"); }
  void finish() override { check(cudaDeviceSynchronize(), "finish the work"); }

  measuring::Sample time_on_device(const std::function<void()>& calls) override {
    if (!gate_) {
      gate_ = allocate_pinned(sizeof(Gate));
      launch_nothing();  // loading it later, behind the gate, would wait for the gate
    }
    auto* gate = reinterpret_cast<Gate*>(gate_.get());
    {
      const Hold hold(gate, stream_);
      start_.record(stream_);
      calls();
      stop_.record(stream_);
    }
    wait();
    const double elsewhere = measuring::host_seconds([this] { finish(); });
    return {stop_.seconds_since(start_), gate->timed_out != 0, elsewhere};
  }

  void measure_own_ceilings(cliffless_ceilings& ceilings) override {
    ceilings.copy_bandwidth = copy_bandwidth();
    ceilings.f32_rate = fma_rate(Type::f32);
    ceilings.f64_fma_rate = fma_rate(Type::f64);
    ceilings.launch_seconds = steady_seconds(*this, [this] { launch_nothing(); });
    ceilings.launch_and_wait_seconds = steady_seconds(*this, [this] { launch_nothing(); }, true);
  }

  cliffless_transfers measure_transfers() override {
    const std::size_t bytes = copy_test_bytes(*this) / 8;
    const Memory device = allocate(bytes);
    const Memory pinned = allocate_pinned(bytes);
    std::vector<char> pageable(bytes, 1);
    std::ranges::copy(pageable, pinned.get());
    // On the host's clock, since the host does part of a pageable copy.
    const auto bandwidth = [&](char* target, const char* source) {
      return static_cast<double>(bytes) /
             steady_seconds(*this, [&] { memcpy_async(target, source, bytes); }, true);
    };
    return {.size = sizeof(cliffless_transfers),
            .pinned_to_device = bandwidth(device.get(), pinned.get()),
            .device_to_pinned = bandwidth(pinned.get(), device.get()),
            .pageable_to_device = bandwidth(device.get(), pageable.data()),
            .device_to_pageable = bandwidth(pageable.data(), device.get())};
  }

 private:
  void memcpy_async(char* target, const char* source, std::size_t bytes) {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copy");
  }

  /// The better of the driver's copy and a kernel's.
  double copy_bandwidth() {
    const std::size_t bytes = copy_test_bytes(*this);
    const Memory source = allocate(bytes);
    const Memory target = allocate(bytes);
    fill(source.get(), 0x5a, bytes);
    const double seconds = std::min(
        steady_seconds(*this, [&] { memcpy_async(target.get(), source.get(), bytes); }),
        steady_seconds(*this, [&] { launch_copy(target.get(), source.get(), bytes, stream_); }));
    return 2 * static_cast<double>(bytes) / seconds;
  }

  double fma_rate(Type type) {
    const int multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount, ordinal_);
    double operations = 0;
    const double seconds = steady_seconds(
        *this, [&] { operations = launch_fma_loop(type, multiprocessors, stream_); });
    return operations / seconds;
  }

  CurrentContext current_;
  int ordinal_;
  cudaStream_t stream_;
  Event start_, stop_;
  Memory gate_{nullptr, nullptr};
  Memory ballast_{nullptr, nullptr};
};

}  // namespace

std::unique_ptr<measuring::Probe> make_probe(const ContextState& state, cudaStream_t stream) {
  return std::make_unique<CudaProbe>(state, stream);
}

}  // namespace cliffless::cuda
