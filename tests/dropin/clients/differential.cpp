// Makes seeded random calls twice, through the drop-in and straight to cuBLAS, and compares the
// statuses and all of C with its surroundings: differential CUBLAS CALLS ELEMENTS
#include <dlfcn.h>
#include <fmt/format.h>
#include <gnu/lib-names.h>

#include <algorithm>
#include <cmath>

#include "client.hpp"
#include "random_call.hpp"
#include "support/settings.hpp"

namespace {

using cliffless::Type;
using cliffless::test::Random;

/// dlvsym gets past the drop-in, whose symbols have no version.
void* versioned(void* library, const std::string& name) {
  void* function =
      dlvsym(library, name.c_str(), ("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str());
  must(function != nullptr);
  return function;
}

/// What a linked call would reach.
void* bound(const std::string& name) {
  static void* const libc = dlopen(LIBC_SO, RTLD_LAZY);
  static const auto plain_dlsym = reinterpret_cast<decltype(&dlsym)>(dlsym(libc, "dlsym"));
  return (plain_dlsym != nullptr ? plain_dlsym : dlsym)(RTLD_DEFAULT, name.c_str());
}

#define FROM(library, name) reinterpret_cast<decltype(&(name))>(versioned(library, #name))

struct Bench {
  void* library;
  cublasHandle_t handle;
  CUstream stream;
  std::int64_t room;
};

template <class T, class Scalar>
class Comparison {
 public:
  Comparison(const Bench& bench, Random& random) : bench_(bench) {
    std::vector<T> values(2 * (bench.room + 64));
    for (T& value : values) value = static_cast<T>(static_cast<Scalar>(2 * random.fraction() - 1));
    inputs_ = on_device(values);
    output_ = on_device(values);
  }

  /// In words, and empty if there is none.
  std::string difference(const RandomCall& x, void* ours) {
    const auto [our_status, our_c] = make(x, ours);
    const auto [their_status, their_c] = make(x, versioned(bench_.library, x.function()));
    if (our_status != their_status)
      return fmt::format("status {} for {}", int{our_status}, int{their_status});
    if (x.is_spoilt && our_status == CUBLAS_STATUS_SUCCESS) return "";  // C may overlap itself
    const double limit = tolerance(x);
    const auto [our, their] = std::ranges::mismatch(our_c, their_c, [limit](T left, T right) {
      return std::abs(static_cast<Scalar>(left) - static_cast<Scalar>(right)) <= limit;
    });
    if (our == our_c.end()) return "";
    return fmt::format("element {} is {} for {} ± {}", our - our_c.begin(),
                       static_cast<Scalar>(*our), static_cast<Scalar>(*their), limit);
  }

 private:
  /// Sums of random terms, and their errors, grow as the root of their length.
  static double tolerance(const RandomCall& x) {
    double epsilon = std::array{0x1p-23, 0x1p-52, 0x1p-10, 0x1p-7}[static_cast<int>(x.type) - 1];
    if (x.type == Type::f32 && x.math == CUBLAS_TF32_TENSOR_OP_MATH) epsilon = 0x1p-10;
    const std::int64_t across = x.ops[0] == CUBLAS_OP_N ? x.n : x.m;
    const double root =
        std::sqrt(2.0 + std::array<std::int64_t, 3>{x.k, across, 0}[static_cast<int>(x.operation)]);
    return 4 * root * (epsilon + root * std::numeric_limits<Scalar>::epsilon());
  }

  std::pair<cublasStatus_t, std::vector<T>> make(const RandomCall& x, void* function) {
    const std::int64_t end = x.operands[2].end;
    copy(output_, inputs_ + 3, end * sizeof(T), bench_.stream);
    std::array<void*, 3> data = {};
    for (int i = 0; i < 3; ++i) {
      T* first = std::array{inputs_, inputs_ + bench_.room + 64, output_}[i] + x.operands[i].offset;
      data[i] = first;
      if (x.batch != RandomCall::Batch::pointers) continue;
      std::vector<T*> pointers(std::max<std::int64_t>(x.count, 1));
      for (std::int64_t item = 0; item < x.count; ++item)
        pointers[x.count - 1 - item] = first + item * x.operands[i].stride;
      data[i] = static_cast<void*>(arrays_ + i * most_pointers);
      copy(data[i], static_cast<void*>(pointers.data()), pointers.size() * sizeof(T*),
           bench_.stream);
    }
    const std::array on_the_host = {static_cast<Scalar>(x.alpha), static_cast<Scalar>(x.beta)};
    copy(scalars_, on_the_host.data(), sizeof on_the_host, bench_.stream);
    const Scalar* scalars = x.has_device_scalars ? scalars_ : on_the_host.data();
    FROM(bench_.library, cublasSetMathMode)(bench_.handle, x.math);
    FROM(bench_.library, cublasSetPointerMode_v2)(bench_.handle, x.has_device_scalars
                                                                     ? CUBLAS_POINTER_MODE_DEVICE
                                                                     : CUBLAS_POINTER_MODE_HOST);
    const cublasStatus_t status = x.make(function, bench_.handle, scalars, scalars + 1, data);
    return {status, on_host(output_, end, bench_.stream)};
  }

  static constexpr int most_pointers = 2048;
  const Bench& bench_;
  T* inputs_;
  T* output_;
  T** arrays_ = on_device(std::vector<T*>(3 * most_pointers));
  Scalar* scalars_ = on_device(std::vector<Scalar>(2));
};

}  // namespace

int main(int argc, char** argv) try {
  must(argc == 4);
  use_first_device();
  Bench bench{dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL), nullptr, new_stream(), std::stoll(argv[3])};
  must(bench.library != nullptr);
  must(FROM(bench.library, cublasCreate_v2)(&bench.handle) == CUBLAS_STATUS_SUCCESS);
  FROM(bench.library, cublasSetStream_v2)(bench.handle, bench.stream);

  Random random(cliffless::test::test_seed());
  Comparison<float, float> f32(bench, random);
  Comparison<double, double> f64(bench, random);
  Comparison<cliffless::Half, float> f16(bench, random);
  Comparison<cliffless::BFloat16, float> bf16(bench, random);
  int failures = 0;
  for (int left = std::stoi(argv[2]); left > 0 && failures < 20; --left) {
    const RandomCall x(random, bench.room);
    void* ours =
        random.chance(0.5) ? dlsym(bench.library, x.function().c_str()) : bound(x.function());
    must(ours != versioned(bench.library, x.function()));
    std::string difference;
    if (x.type == Type::f32) difference = f32.difference(x, ours);
    if (x.type == Type::f64) difference = f64.difference(x, ours);
    if (x.type == Type::f16) difference = f16.difference(x, ours);
    if (x.type == Type::bf16) difference = bf16.difference(x, ours);
    if (difference.empty()) continue;
    std::printf("DIFFERS: %s: %s\n", x.describe().c_str(), difference.c_str());
    ++failures;
  }
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
