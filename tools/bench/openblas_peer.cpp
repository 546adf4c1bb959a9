// A threaded loop over OpenBLAS. Half types are converted, multiplied as f32, and converted back.
#include <cblas.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <limits>
#include <vector>

#include "bench/peer.hpp"
#include "bench/reference.hpp"

namespace cliffless::bench {
namespace {

template <class From, class To>
void convert(const From* from, To* to, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) to[i] = To(static_cast<float>(from[i]));
}

#ifdef __x86_64__
// The peer is owed the processor's own conversions.
template <class From, class To>
[[gnu::target("avx,f16c")]] void convert_with_f16c(const From* from, To* to, std::int64_t count) {
  std::int64_t i = 0;
  if constexpr (std::is_same_v<From, Half>) {
    for (; i + 8 <= count; i += 8)
      _mm256_storeu_ps(
          to + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i))));
    for (; i < count; ++i) to[i] = _cvtsh_ss(from[i].bits);
  } else {
    for (; i + 8 <= count; i += 8)
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                       _mm256_cvtps_ph(_mm256_loadu_ps(from + i), 0));
    for (; i < count; ++i) to[i].bits = _cvtss_sh(from[i], 0);
  }
}
#endif

/// Between two column-major matrices with the leading dimension of `storage`.
template <class From, class To>
void convert_matrix(const From* from, To* to, const Storage& storage) {
  auto* function = convert<From, To>;
#ifdef __x86_64__
  if constexpr (std::is_same_v<From, Half> || std::is_same_v<To, Half>) {
    if (__builtin_cpu_supports("avx2")) function = convert_with_f16c<From, To>;
  }
#endif
  if (storage.ld == storage.rows) return function(from, to, storage.rows * storage.cols);
  for (std::int64_t j = 0; j < storage.cols; ++j)
    function(from + j * storage.ld, to + j * storage.ld, storage.rows);
}

template <class T>
void blas_gemm(const GemmOperands& operands, const T* a, const T* b, T* c) {
  const GemmCase& x = operands.gemm;
  const GemmLayout& layout = operands.layout;
  const auto op = [](const Storage& storage) {
    return storage.transposed ? CblasTrans : CblasNoTrans;
  };
  const auto call = [&](auto function) {
    function(CblasColMajor, op(layout.a), op(layout.b), x.m, x.n, x.k, 1, a, layout.a.ld, b,
             layout.b.ld, x.beta, c, layout.c.ld);
  };
  const auto call_gemv = [&](auto function) {
    function(CblasColMajor, op(layout.a), layout.a.rows, layout.a.cols, 1, a, layout.a.ld, b, 1,
             x.beta, c, 1);
  };
  if constexpr (std::is_same_v<T, float>) {
    x.is_gemv ? call_gemv(cblas_sgemv) : call(cblas_sgemm);
  } else {
    x.is_gemv ? call_gemv(cblas_dgemv) : call(cblas_dgemm);
  }
}

template <class T>
void multiply_one(const GemmOperands& operands, std::int64_t index) {
  const auto matrix = [&](void* operand, const Storage& storage) {
    return operands.gemm.pointers ? static_cast<T**>(operand)[index]
                                  : static_cast<T*>(operand) + index * storage.stride;
  };
  const GemmLayout& layout = operands.layout;
  const T* a = matrix(operands.a, layout.a);
  const T* b = matrix(operands.b, layout.b);
  T* c = matrix(operands.c, layout.c);
  if constexpr (sizeof(T) > 2) {
    blas_gemm(operands, a, b, c);
  } else {
    thread_local std::vector<float> wide;
    wide.resize(
        std::max<std::size_t>(wide.size(), layout.a.stride + layout.b.stride + layout.c.stride));
    float* wide_a = wide.data();
    float* wide_b = wide_a + layout.a.stride;
    float* wide_c = wide_b + layout.b.stride;
    convert_matrix(a, wide_a, layout.a);
    convert_matrix(b, wide_b, layout.b);
    if (operands.gemm.beta != 0) convert_matrix(c, wide_c, layout.c);
    blas_gemm(operands, wide_a, wide_b, wide_c);
    convert_matrix(wide_c, c, layout.c);
  }
}

class OpenBlasPeer final : public Peer {
 public:
  explicit OpenBlasPeer(int threads) : threads_(threads) {}

  [[nodiscard]] std::string name() const override { return "OpenBLAS"; }

  void gemm(const GemmOperands& operands) override {
    const GemmCase& x = operands.gemm;
    if (std::max({x.m, x.n, x.k}) + x.pad > std::numeric_limits<blasint>::max()) {
      throw Error(Status::invalid_argument, "its sizes have 32 bits");
    }
    // A few large products are better shared out by OpenBLAS itself. Its serial build takes one
    // caller at a time.
    const bool few = x.batch < threads_ && x.operations() > (x.is_gemv ? 1e5 : 1e7) * x.batch;
    const int callers = few || openblas_get_parallel() == OPENBLAS_SEQUENTIAL
                            ? 1
                            : static_cast<int>(std::min<std::int64_t>(threads_, x.batch));
    if (const int wanted = few ? threads_ : 1; openblas_get_num_threads() != wanted)
      openblas_set_num_threads(wanted);
    with_element(x.type, [&]<class T>(T) {
#pragma omp parallel for num_threads(callers) if (callers > 1)
      for (std::int64_t index = 0; index < x.batch; ++index) multiply_one<T>(operands, index);
    });
  }

  void transpose(const TransposeOperands& operands) override {
    const TransposeCase& x = operands.transpose;
    const int bytes = size_of(x.type);
    if (bytes != 4 && bytes != 8) throw Error(Status::invalid_argument, "has no such call");
    if (std::max(x.rows, x.cols) + x.pad > std::numeric_limits<blasint>::max()) {
      throw Error(Status::invalid_argument, "its sizes have 32 bits");
    }
    const auto call = [&]<class T>(auto function, T one) {
#pragma omp parallel for num_threads(threads_) if (x.batch > 1)
      for (std::int64_t index = 0; index < x.batch; ++index) {
        function(
            CblasColMajor, CblasTrans, x.rows, x.cols, one,
            reinterpret_cast<T*>(operands.in) + index * (x.rows + x.pad) * x.cols, x.rows + x.pad,
            reinterpret_cast<T*>(operands.out) + index * (x.cols + x.pad) * x.rows, x.cols + x.pad);
      }
    };
    bytes == 4 ? call(cblas_somatcopy, 1.0F) : call(cblas_domatcopy, 1.0);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Peer> make_openblas_peer(const Context& context) {
  return std::make_unique<OpenBlasPeer>(context.threads());
}

}  // namespace cliffless::bench
