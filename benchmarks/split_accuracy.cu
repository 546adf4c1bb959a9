// Compares the errors of Precision::split and of cuBLAS's SGEMM, against a product in f64. It
// prints JSON, and fails if the split misses a promise of docs/split.md.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include "cliffless/gemm.hpp"
#include "cliffless/measure.hpp"

namespace {

using namespace cliffless;

enum class Family {
  signed_uniform,
  positive,
  normal,
  scaled_lines,
  subnormal_rows,
  range_of_a_million,
  range_of_1e24,
  opposed_ranges,
  late_outlier,
  late_giant,
  cancelling_halves,
  cancelling_neighbours,
  alternating_signs,
  non_finite,
};

struct Case {
  const char* name;
  Family family;
  int m, n, k;
};

constexpr Case cases[] = {
    {"In [-1, 1)", Family::signed_uniform, 4096, 4096, 256},
    {"In [-1, 1)", Family::signed_uniform, 3001, 2999, 8191},
    {"In [-1, 1)", Family::signed_uniform, 1024, 1024, 1'000'000},
    {"In [0, 1)", Family::positive, 4096, 4096, 256},
    {"In [0, 1)", Family::positive, 1100, 1100, 1024},
    {"In [0, 1)", Family::positive, 3001, 2999, 8191},
    {"In [0, 1)", Family::positive, 1024, 1024, 1'000'000},
    {"Normal", Family::normal, 2048, 2048, 2048},
    {"Rows and columns scaled by 1e-30 to 1e30", Family::scaled_lines, 2048, 2048, 2048},
    {"Subnormal rows", Family::subnormal_rows, 2048, 2048, 2048},
    {"A range of 1e6 in each line", Family::range_of_a_million, 2048, 2048, 2048},
    {"A range of 1e24 in each line", Family::range_of_1e24, 2048, 2048, 2048},
    {"Small in a where b is large", Family::opposed_ranges, 2048, 2048, 2048},
    {"The last term 100 times the others", Family::late_outlier, 2048, 2048, 2048},
    {"The last term 10,000 times the others", Family::late_giant, 2048, 2048, 2048},
    {"The second half cancels the first", Family::cancelling_halves, 2048, 2048, 2048},
    {"Each term cancels its neighbour", Family::cancelling_neighbours, 2048, 2048, 2048},
    {"Near 1, with alternating signs", Family::alternating_signs, 2048, 2048, 2048},
    {"A few Inf and NaN", Family::non_finite, 2048, 2048, 2048}};

/// In [0, 1), and a function of its arguments alone.
__device__ double uniform(std::uint64_t stream, std::uint64_t line, std::uint64_t depth) {
  std::uint64_t bits = (stream << 56 | line << 32 | depth) + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

/// Of row `line` of a, or of that column of b.
__device__ double element(Family family, bool of_b, int line, int depth, int k) {
  const auto draw = [=](int stream, int at) { return uniform(2 * stream + of_b, line, at); };
  const auto signed_draw = [=](int stream, int at) { return 2 * draw(stream, at) - 1; };
  const double x = signed_draw(0, depth);
  const auto cancelling = [=](int twin, bool is_second) {
    return (signed_draw(0, twin) + 1e-4 * signed_draw(1, depth)) * (of_b && is_second ? -1 : 1);
  };
  switch (family) {
    case Family::signed_uniform: return x;
    case Family::positive: return draw(0, depth);
    case Family::normal: return sqrt(-2 * log(1 - draw(1, depth))) * cospi(x);
    case Family::scaled_lines: return x * exp10(30 * signed_draw(1, 0));
    case Family::subnormal_rows: return x * (of_b ? 1e30 : 1e-39);
    case Family::range_of_a_million: return copysign(exp10(3 * signed_draw(1, depth)), x);
    case Family::range_of_1e24: return copysign(exp10(12 * signed_draw(1, depth)), x);
    case Family::opposed_ranges: return x * exp10((of_b ? 12 : -12) * uniform(9, 0, depth));
    case Family::late_outlier: return x * (!of_b && depth == k - 1 ? 1e2 : 1);
    case Family::late_giant: return x * (!of_b && depth == k - 1 ? 1e4 : 1);
    case Family::cancelling_halves: return cancelling(depth % (k / 2), depth >= k / 2);
    case Family::cancelling_neighbours: return cancelling(depth / 2, depth % 2 == 1);
    case Family::alternating_signs: return (1 + 0.01 * x) * (of_b && depth % 2 == 1 ? -1 : 1);
    case Family::non_finite: break;
  }
  if (draw(1, depth) > 2e-6) return x;
  return draw(2, depth) < 0.3 ? nan("") : copysign(HUGE_VAL, x);
}

/// Column-major, with a row for each line. Doubles hold the f32's value, or its magnitude.
template <class T>
__global__ void fill(T* matrix, Family family, bool of_b, int lines, int k, bool magnitudes) {
  for (std::int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < std::int64_t{lines} * k;
       i += std::int64_t{gridDim.x} * blockDim.x) {
    const auto value = static_cast<float>(
        element(family, of_b, static_cast<int>(i % lines), static_cast<int>(i / lines), k));
    matrix[i] = magnitudes ? fabsf(value) : value;
  }
}

void must(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void must(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

template <class T>
auto allocate(std::size_t rows, std::size_t cols) {
  T* memory = nullptr;
  must(cudaMalloc(&memory, rows * cols * sizeof(T)));
  return std::unique_ptr<T, decltype(&cudaFree)>(memory, cudaFree);
}

cublasHandle_t cublas() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) must(cublasCreate(&handle));
  return handle;
}

/// Returns the call for c = a·bᵀ.
template <class T>
using Prepare = std::function<void()> (*)(const Case& x, const T* a, const T* b, T* c);

template <class T, auto cublas_gemm>
std::function<void()> in_cublas(const Case& x, const T* a, const T* b, T* c) {
  return [=] {
    const T one = 1;
    const T zero = 0;
    must(cublas_gemm(cublas(), CUBLAS_OP_N, CUBLAS_OP_T, x.m, x.n, x.k, &one, a, x.m, b, x.n, &zero,
                     c, x.m));
  };
}

std::function<void()> by_splitting(const Case& x, const float* a, const float* b, float* c) {
  const auto call = [=](auto function) {
    return function(Context::cuda(), col_major(a, x.m, x.k), col_major(b, x.n, x.k).transposed(),
                    col_major(c, x.m, x.n), GemmOptions{.precision = Precision::split});
  };
  if (const Plan plan = call(plan_gemm); plan.kernel != "split")
    throw std::runtime_error("another kernel would serve: " + plan.reason);
  return [call] { call(gemm); };
}

template <class T>
struct Product {
  std::vector<T> elements;
  double seconds = 0;  ///< of f32 alone
};

template <class T>
Product<T> product(const Case& x, Prepare<T> prepare, bool of_magnitudes = false) {
  const auto a = allocate<T>(x.m, x.k);
  const auto b = allocate<T>(x.n, x.k);
  const auto c = allocate<T>(x.m, x.n);
  fill<<<1024, 256>>>(a.get(), x.family, false, x.m, x.k, of_magnitudes);
  fill<<<1024, 256>>>(b.get(), x.family, true, x.n, x.k, of_magnitudes);
  must(cudaGetLastError());
  const auto call = prepare(x, a.get(), b.get(), c.get());
  call();
  Product<T> result{std::vector<T>(x.m * x.n)};
  must(cudaMemcpy(result.elements.data(), c.get(), x.m * x.n * sizeof(T), cudaMemcpyDeviceToHost));
  if constexpr (std::is_same_v<T, float>)
    result.seconds = measure(Context::cuda(), call, {.hot = true, .seconds = 0.01}).seconds;
  return result;
}

/// Errors are relative to |a|·|b|, and count where that is well inside the range of f32.
struct Errors {
  double rms = 0;
  double worst = 0;

  Errors(const std::vector<float>& found, const std::vector<double>& exact,
         const std::vector<double>& scale) {
    double count = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const bool counts = scale[i] > 1e-28 && scale[i] < 1e38;
      if (!counts) continue;
      const double error = std::isfinite(found[i]) ? std::abs(found[i] - exact[i]) / scale[i] : 1;
      rms += error * error;
      worst = std::max(worst, error);
      ++count;
    }
    rms = std::sqrt(rms / count);
  }
};

/// Where the inputs have an Inf or a NaN. An overflow depends on the order of the sum.
bool agree_where_not_finite(const std::vector<float>& ours, const std::vector<float>& theirs,
                            const std::vector<double>& scale) {
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const bool agree = ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]));
    if (!std::isfinite(scale[i]) && !agree) return false;
  }
  return true;
}

bool report(const Case& x) {
  const auto exact = product(x, in_cublas<double, cublasDgemm>).elements;
  const auto scale = product(x, in_cublas<double, cublasDgemm>, true).elements;
  const auto split = product(x, by_splitting);
  const auto plain = product(x, in_cublas<float, cublasSgemm>);
  const Errors ours(split.elements, exact, scale);
  const Errors theirs(plain.elements, exact, scale);
  const bool ok = ours.rms <= 1.1 * theirs.rms &&
                  ours.worst <= static_cast<double>(x.k) * 0x1p-24 &&
                  agree_where_not_finite(split.elements, plain.elements, scale);
  std::printf(
      R"(%s {"case": "%s", "m": %d, "n": %d, "k": %d, "ok": %s, "error": %.3g, "worst": %.3g, )"
      R"("seconds": %.3g, "peer": {"name": "cuBLAS", "error": %.3g, "worst": %.3g, "seconds": %.3g}})",
      &x == cases ? "\n" : ",\n", x.name, x.m, x.n, x.k, ok ? "true" : "false", ours.rms,
      ours.worst, split.seconds, theirs.rms, theirs.worst, plain.seconds);
  return ok;
}

}  // namespace

int main() {
  try {
    bool ok = true;
    std::printf(R"({"command": "split_accuracy > cuda-split-accuracy.json", "results": [)");
    for (const Case& x : cases) ok = report(x) && ok;
    std::printf("\n]}\n");
    return ok ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "split_accuracy: %s\n", error.what());
    return 1;
  }
}
