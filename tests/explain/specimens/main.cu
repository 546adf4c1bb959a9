// explain_specimens [flawed:]NAME... runs each in turn. Those here have their flaw in the host's
// code.
#include <cublas_v2.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <string>
#include <vector>

#include "specimen.cuh"

namespace specimens {
namespace {

constexpr int count = 1 << 25;

__global__ void add_one(float* data) {
  data[(blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] += 1;
}

__global__ void iterate(float* data, int steps) {
  float x = data[thread_index()];
  for (int step = 0; step < steps; ++step) x = x * 0.5F + 1;
  data[thread_index()] = x;
}

void add_one_to(float* data, int size, cudaStream_t stream = nullptr) {
  add_one<<<size / 256, 256, 0, stream>>>(data);
}

template <class Work>
void time_it(int samples, const Work& work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  for (int sample = 0; sample < samples; ++sample) {
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, stop));
    std::printf("%.4f ms\n", milliseconds);
  }
}

void launch_failed(bool is_flawed) {
  float* data = device_array(count);
  const int side = is_flawed ? 64 : 16;
  const auto work = [&] { add_one<<<count / side / side, dim3(side, side)>>>(data); };
  work();
  time_it(5, work);
}

__global__ void __launch_bounds__(128) bounded(float* data) { data[thread_index()] = 1; }

/// Each breaks another limit.
void failed_launches(bool /*is_flawed*/) {
  float* data = device_array(count);
  add_one<<<dim3(1, 70000), 256>>>(data);
  add_one<<<0, 256>>>(data);
  add_one<<<1, dim3(1, 1, 128)>>>(data);
  add_one<<<1, 256, 60000>>>(data);
  add_one<<<1, 256, 1000000>>>(data);
  bounded<<<1, 256>>>(data);
}

void illegal_address(bool /*is_flawed*/) {
  add_one_to(device_array(count), count);
  add_one_to(nullptr, count);
  cudaDeviceSynchronize();
  iterate<<<1, 32>>>(nullptr, 1);
}

void cold_start(bool is_flawed) {
  float* data = device_array(count);
  if (!is_flawed) repeat(1, [&] { add_one_to(data, count / 4); });
  time_it(1, [&] {
    for (int i = 0; i < 5; ++i) add_one_to(data, count / 4);
  });
}

void too_short_to_time(bool is_flawed) {
  float* data = device_array(count);
  const auto work = [&] { add_one_to(data, is_flawed ? 1 << 16 : count); };
  repeat(1, work);
  time_it(10, work);
}

void single_sample(bool is_flawed) {
  float* data = device_array(count);
  const auto work = [&] { add_one_to(data, count); };
  repeat(1, work);
  time_it(is_flawed ? 1 : 10, work);
}

void launch_bound(bool is_flawed) {
  constexpr int pieces = 512;
  constexpr int piece = 4096;
  float* data = device_array(pieces * piece);
  if (is_flawed) {
    for (int i = 0; i < pieces; ++i) add_one_to(data + i * piece, piece);
  } else {
    add_one_to(data, pieces * piece);
  }
  check(cudaDeviceSynchronize());
}

/// The other cure for launch-bound.
void graph(bool /*is_flawed*/) {
  float* data = device_array(1 << 16);
  cudaStream_t stream = nullptr;
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 100; ++i) add_one_to(data, 1 << 16, stream);
  check(cudaStreamEndCapture(stream, &captured));
  check(cudaGraphInstantiate(&ready, captured));
  repeat(3, [&] { check(cudaGraphLaunch(ready, stream)); });
}

float* pinned_array(std::size_t size) {
  float* data = nullptr;
  check(cudaMallocHost(&data, size * sizeof(float)));
  return data;
}

void pageable_copy(bool is_flawed) {
  float* data = device_array(count);
  std::vector<float> pageable(count);
  const float* host = is_flawed ? pageable.data() : pinned_array(count);
  repeat(5, [&] {
    check(cudaMemcpy(data, host, count * sizeof(float), cudaMemcpyHostToDevice));
    iterate<<<count / 256, 256>>>(data, 8192);
  });
}

void transfer_bound(bool is_flawed) {
  constexpr int size = count / 4;
  float* data = device_array(size);
  float* host = pinned_array(size);
  repeat(is_flawed ? 40 : 1, [&] {
    check(cudaMemcpy(data, host, size * sizeof(float), cudaMemcpyHostToDevice));
    for (int i = 0; i < (is_flawed ? 1 : 40); ++i) iterate<<<size / 256, 256>>>(data, 256);
    check(cudaMemcpy(host, data, size * sizeof(float), cudaMemcpyDeviceToHost));
  });
}

void managed_faults(bool is_flawed) {
  constexpr int size = 1 << 22;
  float* data = nullptr;
  check(cudaMallocManaged(&data, size * sizeof(float)));
  std::memset(data, 0, size * sizeof(float));
#if CUDART_VERSION >= 13000
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  if (!is_flawed) check(cudaMemPrefetchAsync(data, size * sizeof(float), gpu, 0));
#else
  if (!is_flawed) check(cudaMemPrefetchAsync(data, size * sizeof(float), 0));
#endif
  repeat(3, [&] { add_one_to(data, size); });
}

void library_cliff(bool is_flawed) {
  const int n = is_flawed ? 3 : 1024;
  const int batch = is_flawed ? 500'000 : 4;
  const int size = n * n * batch;
  float* data = device_array(3 * size);
  const float one = 1;
  const float zero = 0;
  cublasHandle_t handle = nullptr;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) std::exit(1);
  repeat(5, [&] {
    if (cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, data, n, n * n,
                                  data + size, n, n * n, &zero, data + 2 * size, n, n * n,
                                  batch) != CUBLAS_STATUS_SUCCESS)
      std::exit(1);
  });
}

/// Straight after its work, so that nothing has been flushed in the ordinary way.
template <int Signal>
void end_by_signal(bool /*is_flawed*/) {
  float* data = device_array(count);
  repeat(3, [&] { add_one_to(data, count); });
  std::raise(Signal);
}

void reset(bool /*is_flawed*/) {
  float* data = device_array(count);
  repeat(3, [&] { add_one_to(data, count); });
  check(cudaDeviceReset());
  std::exit(7);
}

/// For benchmarks/explain_cost.py. It prints the seconds of its loop.
template <int Launches, int Size>
void many_launches(bool /*is_flawed*/) {
  float* data = device_array(Size);
  repeat(1, [&] { add_one_to(data, Size); });
  const auto start = std::chrono::steady_clock::now();
  repeat(Launches, [&] { add_one_to(data, Size); });
  std::printf("%f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

constexpr auto all = std::to_array<Specimen>({
    {"launch-failed", launch_failed},
    {"cold-start", cold_start},
    {"too-short-to-time", too_short_to_time},
    {"single-sample", single_sample},
    {"launch-bound", launch_bound},
    {"pageable-copy", pageable_copy},
    {"transfer-bound", transfer_bound},
    {"managed-faults", managed_faults},
    {"library-cliff", library_cliff},
    {"failed-launches", failed_launches},
    {"illegal-address", illegal_address},
    {"graph", graph},
    {"crash", end_by_signal<SIGSEGV>},
    {"interruption", end_by_signal<SIGINT>},
    {"reset", reset},
    {"long-kernels", many_launches<4'000, 1 << 26>},
    {"short-kernels", many_launches<40'000, 1 << 23>},
    {"million-launches", many_launches<1'000'000, 256>},
});

const Specimen* specimen_named(std::string_view name) {
  for (const Specimen& specimen : all) {
    if (specimen.name == name) return &specimen;
  }
  return kernel_specimen(name);
}

}  // namespace
}  // namespace specimens

int main(int argc, char** argv) {
  constexpr std::string_view flawed = "flawed:";
  for (const std::string_view word : std::vector<std::string_view>(argv + 1, argv + argc)) {
    const bool is_flawed = word.starts_with(flawed);
    const auto* specimen = specimens::specimen_named(word.substr(is_flawed ? flawed.size() : 0));
    if (specimen == nullptr) {
      std::fprintf(stderr, "there is no specimen named %s\n", std::string(word).c_str());
      return 2;
    }
    specimen->run(is_flawed);
  }
}
