// A threaded loop over OpenBLAS. Half types are converted, multiplied as f32, and converted back.
// A bias and an activation take a pass of their own.
#include <cblas.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <complex>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "bench/lapack_peer.hpp"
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

/// BLAS takes a real scalar by value, and a complex one by its address.
template <class T>
auto blas_scalar(const T& value) {
  if constexpr (ComplexNumber<T>) {
    return reinterpret_cast<const typename T::value_type*>(&value);
  } else {
    return value;
  }
}

CBLAS_TRANSPOSE blas_operation(const Storage& storage) {
  if (storage.op == 'C') return CblasConjTrans;
  return storage.transposed() ? CblasTrans : CblasNoTrans;
}

template <class T>
void blas_gemm(const GemmOperands& operands, const T* a, const T* b, T* c) {
  const GemmCase& x = operands.gemm;
  const GemmLayout& layout = operands.layout;
  const T alpha = 1;
  const auto beta = static_cast<T>(x.beta);
  const auto call = [&](auto gemv, auto gemm) {
    if (x.is_gemv) {
      gemv(CblasColMajor, blas_operation(layout.a), layout.a.rows, layout.a.cols,
           blas_scalar(alpha), a, layout.a.ld, b, 1, blas_scalar(beta), c, 1);
    } else {
      gemm(CblasColMajor, blas_operation(layout.a), blas_operation(layout.b), x.m, x.n, x.k,
           blas_scalar(alpha), a, layout.a.ld, b, layout.b.ld, blas_scalar(beta), c, layout.c.ld);
    }
  };
  if constexpr (type_of<T> == Type::f32) call(cblas_sgemv, cblas_sgemm);
  if constexpr (type_of<T> == Type::f64) call(cblas_dgemv, cblas_dgemm);
  if constexpr (type_of<T> == Type::c64) call(cblas_cgemv, cblas_cgemm);
  if constexpr (type_of<T> == Type::c128) call(cblas_zgemv, cblas_zgemm);
}

/// All of them are of one type, which BLAS has.
template <class T>
void multiply(const GemmOperands& operands, const T* a, const T* b, T* c, const T* bias) {
  blas_gemm(operands, a, b, c);
  const GemmCase& x = operands.gemm;
  if (!x.has_epilogue()) return;
  for (std::int64_t j = 0; j < x.n; ++j) {
    T* column = c + j * operands.layout.c.ld;
    if (x.bias) std::transform(column, column + x.m, bias, column, std::plus());
    if constexpr (!ComplexNumber<T>) {
      if (x.activation == Activation::none) continue;
      for (T& element : std::span(column, x.m)) element = activated(x.activation, element);
    }
  }
}

template <class T>
T* matrix_of(const GemmOperands& operands, void* operand, const Storage& storage,
             std::int64_t index) {
  return operands.gemm.pointers ? static_cast<T**>(operand)[index]
                                : static_cast<T*>(operand) + index * storage.stride;
}

template <class T, class Result>
void multiply_one(const GemmOperands& operands, std::int64_t index) {
  const GemmLayout& layout = operands.layout;
  const T* a = matrix_of<T>(operands, operands.a, layout.a, index);
  const T* b = matrix_of<T>(operands, operands.b, layout.b, index);
  auto* c = matrix_of<Result>(operands, operands.c, layout.c, index);
  const auto* bias = static_cast<const Result*>(operands.bias);
  if constexpr (sizeof(T) > 2) {
    multiply(operands, a, b, c, bias);
  } else {
    thread_local std::vector<float> wide;
    wide.resize(std::max<std::size_t>(
        wide.size(), layout.a.stride + layout.b.stride + layout.c.stride + layout.bias.rows));
    float* wide_a = wide.data();
    float* wide_b = wide_a + layout.a.stride;
    convert_matrix(a, wide_a, layout.a);
    convert_matrix(b, wide_b, layout.b);
    if constexpr (sizeof(Result) > 2) {
      multiply(operands, wide_a, wide_b, c, bias);
    } else {
      float* wide_c = wide_b + layout.b.stride;
      float* wide_bias = wide_c + layout.c.stride;
      if (operands.gemm.beta != 0) convert_matrix(c, wide_c, layout.c);
      if (operands.gemm.bias) convert_matrix(bias, wide_bias, layout.bias);
      multiply(operands, wide_a, wide_b, wide_c, wide_bias);
      convert_matrix(wide_c, c, layout.c);
    }
  }
}

using MultiplyOne = void (*)(const GemmOperands&, std::int64_t);

MultiplyOne multiplier_for(const GemmCase& x) {
  return with_element(real_of(x.type), [&x]<class T>(T) -> MultiplyOne {
    if constexpr (sizeof(T) == 2) {
      return x.f32_result ? multiply_one<T, float> : multiply_one<T, T>;
    } else {
      using Complex = std::complex<T>;
      return is_complex(x.type) ? multiply_one<Complex, Complex> : multiply_one<T, T>;
    }
  });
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
    const MultiplyOne multiplier = multiplier_for(x);
#pragma omp parallel for num_threads(callers) if (callers > 1)
    for (std::int64_t index = 0; index < x.batch; ++index) multiplier(operands, index);
  }

  void solve(const LinalgOperands& operands) override {
    const bool few = operands.linalg.batch == 1 || openblas_get_parallel() == OPENBLAS_SEQUENTIAL;
    if (const int wanted = few ? threads_ : 1; openblas_get_num_threads() != wanted)
      openblas_set_num_threads(wanted);
    solve_by_lapack(operands, few ? 1 : threads_);
  }

  void transpose(const TransposeOperands& operands) override {
    const TransposeCase& x = operands.transpose;
    const int bytes = size_of(x.type);
    if (bytes != 4 && bytes != 8 && x.type != Type::c128)
      throw Error(Status::invalid_argument, "has no such call");
    if (std::max(x.rows, x.cols) + x.pad > std::numeric_limits<blasint>::max()) {
      throw Error(Status::invalid_argument, "its sizes have 32 bits");
    }
    const auto call = [&]<class T>(auto function, T one) {
      using Real = decltype(std::real(one));
#pragma omp parallel for num_threads(threads_) if (x.batch > 1)
      for (std::int64_t index = 0; index < x.batch; ++index) {
        char* in = operands.in + index * (x.rows + x.pad) * x.cols * bytes;
        char* out = operands.out + index * (x.cols + x.pad) * x.rows * bytes;
        function(CblasColMajor, CblasTrans, x.rows, x.cols, blas_scalar(one),
                 reinterpret_cast<Real*>(in), x.rows + x.pad, reinterpret_cast<Real*>(out),
                 x.cols + x.pad);
      }
    };
    if (x.type == Type::c64) return call(cblas_comatcopy, std::complex(1.0F));
    if (x.type == Type::c128) return call(cblas_zomatcopy, std::complex(1.0));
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
