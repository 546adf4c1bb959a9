// Makes random calls of the batched solvers twice, as a program would and straight in the vendor's
// library, and compares the statuses and all that they write.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "support/random.hpp"
#include "support/settings.hpp"

namespace {

using cliffless::test::Random;

enum Routine : std::uint8_t {
  getrf,
  getrs,
  getri,
  matinv,
  trsm,
  potrf,
  potrs,
  syevj,
  syev,
  routines
};
constexpr std::array names = {
    "cublas?getrfBatched",     "cublas?getrsBatched",     "cublas?getriBatched",
    "cublas?matinvBatched",    "cublas?trsmBatched",      "cusolverDn?potrfBatched",
    "cusolverDn?potrsBatched", "cusolverDn?syevjBatched", "cusolverDnXsyevBatched"};

cublasHandle_t blas = nullptr;
cusolverDnHandle_t solver = nullptr;
syevjInfo_t settings = nullptr;

/// One block of device memory, which each call divides anew.
class Memory {
 public:
  static constexpr std::size_t bytes = 256 << 20;

  template <class T>
  T* upload(const std::vector<T>& values) {
    static char* const all = [] {
      void* memory = nullptr;
      cudaMalloc(&memory, bytes);
      return static_cast<char*>(memory);
    }();
    auto* place = reinterpret_cast<T*>(all + used_);
    used_ += (values.size() * sizeof(T) + 256) / 256 * 256;
    cudaMemcpy(static_cast<void*>(place), static_cast<const void*>(values.data()),
               values.size() * sizeof(T), cudaMemcpyDefault);
    return place;
  }

  template <class T>
  static void download(std::vector<T>& values, const T* from) {
    cudaMemcpy(values.data(), from, values.size() * sizeof(T), cudaMemcpyDefault);
  }

  [[nodiscard]] std::size_t left() const { return bytes - used_; }

 private:
  std::size_t used_ = 0;
};

template <class T>
class Case {
 public:
  explicit Case(Random& random) : random_(random) {
    // Of each batch, the second matrix fails.
    for (int m = 0; m < count_; ++m) fill_a(m, m == 1 && routine_ < syevj && !has_b());
    for (T& element : given_.b) element = draw();
    for (int i = 0; i < n_ * count_; ++i)
      given_.pivots[i] = static_cast<int>(random.uniform(i % n_ + 1, n_));
    std::iota(order_.begin(), order_.end(), 0);
    if (routine_ < syevj && random.chance(0.3)) random.shuffle(order_);
  }

  bool agrees() {
    const std::string name = name_of_routine();
    const std::string library = name.starts_with("cublas")
                                    ? "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)
                                    : "libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR);
    // The drop-in does not stand in for dlvsym.
    void* handle = dlopen(library.c_str(), RTLD_LAZY);
    void* original = dlvsym(handle, name.c_str(), library.c_str());
    if (original == nullptr) return routine_ == syev;
    const Data theirs = run(original), ours = run(dlsym(handle, name.c_str()));
    const char* difference = difference_between(ours, theirs);
    if (difference != nullptr) {
      std::printf(
          "DIFFERS in %s: %s n=%d columns=%d count=%d lda=%d fill=%d op=%d side=%d flag=%d\n",
          difference, name.c_str(), n_, columns_, count_, given_lda_, fill_, op_, side_, flag_);
    }
    return difference == nullptr;
  }

 private:
  using Real = decltype(std::abs(T{}));
  static constexpr bool is_complex = !std::is_same_v<T, Real>;

  struct Data {
    std::vector<T> a, b;
    std::vector<int> pivots, info;
    std::vector<Real> values;
    int status = 0, host_info = 7;
  };

  [[nodiscard]] bool has_b() const {
    return routine_ == getrs || routine_ == trsm || routine_ == potrs;
  }

  [[nodiscard]] std::string name_of_routine() const {
    std::string name =
        routine_ == syevj && is_complex ? "cusolverDn?heevjBatched" : names.at(routine_);
    std::ranges::replace(name, '?', "SDCZ"[2 * int{is_complex} + int{sizeof(Real) == 8}]);
    return name;
  }

  T draw() {
    const std::complex<Real> value(2 * random_.fraction() - 1, 2 * random_.fraction() - 1);
    if constexpr (is_complex) {
      return value;
    } else {
      return value.real();
    }
  }

  /// Well conditioned, with no doubt about a pivot.
  void fill_a(int m, bool fails) {
    std::vector<int> rows(n_);
    std::iota(rows.begin(), rows.end(), 0);
    if (routine_ == getrf || routine_ == matinv) random_.shuffle(rows);
    for (int j = 0; j < n_; ++j) {
      for (int i = 0; i < n_; ++i) {
        T& element = given_.a[(m * n_ + j) * lda_ + rows[i]];
        element = i == j ? T(1 + Real(i) / n_) : draw() * Real(0.2 / n_);
        if (fails && (i == n_ / 2 || j == n_ / 2)) element = 0;
      }
    }
  }

  Data run(void* function) {
    Data data = given_;
    Memory memory;
    T *a = memory.upload(data.a), *b = memory.upload(data.b);
    int *pivots = memory.upload(data.pivots), *info = memory.upload(data.info);
    Real* values = memory.upload(data.values);
    const auto listed = [&](T* first, std::size_t elements) {
      std::vector<T*> pointers;
      pointers.reserve(order_.size());
      for (const int m : order_) pointers.push_back(first + m * (elements / count_));
      return memory.upload(pointers);
    };
    T **as = listed(a, data.a.size()), **bs = listed(b, data.b.size());
    const T* alpha = is_alpha_on_device_ ? memory.upload(std::vector{alpha_}) : &alpha_;
    cublasSetPointerMode(
        blas, is_alpha_on_device_ ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
    const std::size_t room = memory.left() - 256;
    T* work = memory.upload(std::vector<T>());
    const auto call = [&]<class... Arguments>(Arguments... arguments) {
      data.status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    };
    const int lda = given_lda_, elements = static_cast<int>(room / sizeof(T));
    const cudaDataType real = sizeof(Real) == 4 ? CUDA_R_32F : CUDA_R_64F;
    const cudaDataType type =
        std::array{real, sizeof(Real) == 4 ? CUDA_C_32F : CUDA_C_64F}[is_complex];
    static std::vector<char> host_work(1 << 20);
    switch (routine_) {
      case getrf: call(blas, n_, as, lda, pivots, info, count_); break;
      case getrs:
        call(blas, op_, n_, columns_, as, lda, pivots, bs, ldb_, &data.host_info, count_);
        break;
      case getri: call(blas, n_, as, lda, pivots, bs, ldb_, info, count_); break;
      case matinv: call(blas, n_, as, lda, bs, ldb_, info, count_); break;
      case trsm:
        call(blas, side_, fill_, op_, flag_, side_ == 0 ? n_ : columns_, side_ == 0 ? columns_ : n_,
             alpha, as, lda, bs, ldb_, count_);
        break;
      case potrf: call(solver, fill_, n_, as, lda, info, count_); break;
      case potrs: call(solver, fill_, n_, columns_, as, lda, bs, ldb_, info, count_); break;
      case syevj:
        call(solver, flag_, fill_, n_, a, lda, values, work, elements, info, settings, count_);
        break;
      default:
        call(solver, nullptr, flag_, fill_, std::int64_t{n_}, type, a, std::int64_t{lda}, real,
             values, type, work, room, host_work.data(), host_work.size(), info,
             std::int64_t{count_});
    }
    if (cudaDeviceSynchronize() != cudaSuccess) data.status = -1;
    Memory::download(data.a, a);
    Memory::download(data.b, b);
    Memory::download(data.pivots, pivots);
    Memory::download(data.info, info);
    Memory::download(data.values, values);
    return data;
  }

  /// What the vendor leaves open is not compared: a failed matrix's result, the triangle that is
  /// workspace, and the phases of eigenvectors.
  [[nodiscard]] const char* difference_between(const Data& ours, const Data& theirs) const {
    if (ours.status != theirs.status) return "the status";
    if (ours.info != theirs.info || ours.host_info != theirs.host_info) return "info";
    const double limit =
        (routine_ >= syevj ? 3000 * n_ : 500) * double{std::numeric_limits<Real>::epsilon()};
    const auto near = [limit](auto x, auto y) { return std::abs(x - y) <= limit; };
    const auto has_failed = [&](std::size_t m) { return m == 1 && routine_ < syevj && !has_b(); };
    for (std::size_t at = 0; at < ours.pivots.size(); ++at) {
      // After a zero pivot we go on as LAPACK does, and cuBLAS with NaN.
      const bool is_open =
          has_failed(order_[at / n_]) && at % n_ >= static_cast<std::size_t>(n_ / 2);
      if (ours.pivots[at] != theirs.pivots[at] && !is_open) return "the pivots";
    }
    if (!std::ranges::equal(ours.values, theirs.values, near)) return "the values";
    for (std::size_t at = 0; at < ours.a.size(); ++at) {
      const std::size_t i = at % lda_, j = at / lda_ % n_;
      const bool is_inside = i < static_cast<std::size_t>(n_) && ours.status == 0;
      const bool is_spare = (routine_ == potrf || routine_ == potrs) && i != j &&
                            (i < j) == (fill_ == CUBLAS_FILL_MODE_LOWER);
      bool is_right = near(ours.a[at], is_spare ? given_.a[at] : theirs.a[at]) ||
                      (is_spare && near(ours.a[at], theirs.a[at]));
      if (is_inside && routine_ >= syevj)
        is_right = flag_ == 0 || near(std::abs(ours.a[at]), std::abs(theirs.a[at]));
      if (!is_right &&
          !(is_inside && (routine_ == potrf || routine_ == getrf) && has_failed(at / lda_ / n_)))
        return "A";
    }
    for (std::size_t at = 0; at < ours.b.size(); ++at) {
      if (!near(ours.b[at], theirs.b[at]) && !has_failed(at / (ours.b.size() / count_))) return "B";
    }
    return nullptr;
  }

  int below(int end) { return static_cast<int>(random_.uniform(0, end - 1)); }
  int up_to(int most) { return static_cast<int>(random_.log_uniform(1, most)); }

  [[nodiscard]] int draw_columns() {
    if (routine_ == potrs) return random_.chance(0.9) ? 1 : 2;
    return has_b() ? up_to(count_ > 1000 ? 8 : 80) : n_;
  }

  /// Brief triangular solves stay with cuBLAS, so some get a large batch.
  int draw_count() {
    if (routine_ == trsm && n_ <= 10) return 14'000;
    if (routine_ == trsm && n_ > 20 && n_ <= 40) return 540;
    return up_to(routine_ >= syevj ? 20 : 100);
  }

  Random& random_;
  const Routine routine_ = Routine(below(routines));
  const int n_ = up_to(routine_ >= syevj ? 30 : 70), count_ = draw_count(),
            columns_ = draw_columns();
  const int fill_ = below(2), op_ = below(3), flag_ = below(2),
            side_ = routine_ == trsm ? below(2) : 0;
  const int lda_ = n_ + below(2) * below(4),
            ldb_ = (side_ == 0 ? n_ : columns_) + below(2) * below(4);
  const int given_lda_ = random_.chance(0.03) ? n_ - 1 : lda_;
  // In that mode cuBLAS 13.0's own getrs may crash.
  const bool is_alpha_on_device_ = routine_ == trsm && random_.chance(0.3);
  const T alpha_ = random_.chance(0.05) ? T(0) : draw();
  std::vector<int> order_ = std::vector<int>(count_);
  Data given_{std::vector<T>(count_ * n_ * lda_, 7),
              std::vector<T>(count_ * (side_ == 0 ? columns_ : n_) * ldb_),
              std::vector<int>(count_ * n_), std::vector<int>(count_, 7),
              std::vector<Real>(count_ * n_, 7)};
};

}  // namespace

int main() {
  if (cublasCreate(&blas) != CUBLAS_STATUS_SUCCESS ||
      cusolverDnCreate(&solver) != CUSOLVER_STATUS_SUCCESS ||
      cusolverDnCreateSyevjInfo(&settings) != CUSOLVER_STATUS_SUCCESS)
    return 2;
  Random random(cliffless::test::test_seed());
  bool agree = true;
  for (int i = 0; i < 400; ++i) {
    agree &= Case<float>(random).agrees();
    agree &= Case<double>(random).agrees();
    agree &= Case<std::complex<float>>(random).agrees();
    agree &= Case<std::complex<double>>(random).agrees();
  }
  cusolverDnDestroy(solver);
  return agree ? 0 : 1;
}
