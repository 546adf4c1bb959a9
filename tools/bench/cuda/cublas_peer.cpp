// cuBLAS through its own interface, and cuBLASLt for a product with an epilogue.
#include <cuda_runtime_api.h>

#include <optional>
#include <string>

#include "bench/cuda/batched_solvers.hpp"
#include "bench/cuda/cublas_library.hpp"
#include "bench/cuda/entry.hpp"
#include "bench/cuda/lt_product.hpp"

namespace cliffless::bench {
namespace {

class CublasPeer final : public Peer {
 public:
  explicit CublasPeer(Stream stream) : stream_(stream) {}

  [[nodiscard]] std::string name() const override { return "cuBLAS"; }

  void gemm(const GemmOperands& operands) override {
    static const auto sgemv = CUBLAS_FUNCTION(cublasSgemv_v2_64);
    static const auto dgemv = CUBLAS_FUNCTION(cublasDgemv_v2_64);
    static const auto cgemv = CUBLAS_FUNCTION(cublasCgemv_v2_64);
    static const auto zgemv = CUBLAS_FUNCTION(cublasZgemv_v2_64);
    if (operands.gemm.has_epilogue()) return multiply_with_epilogue(operands);
    switch (operands.gemm.type) {
      case Type::f32: return multiply<float>(operands, sgemv);
      case Type::f64: return multiply<double>(operands, dgemv);
      case Type::c64: return multiply<cuComplex>(operands, cgemv);
      case Type::c128: return multiply<cuDoubleComplex>(operands, zgemv);
      default: return multiply_matrices<float>(operands);
    }
  }

  void transpose(const TransposeOperands& operands) override {
    static const auto geam_4 = CUBLAS_FUNCTION(cublasSgeam_64);
    static const auto geam_8 = CUBLAS_FUNCTION(cublasDgeam_64);
    static const auto geam_c64 = CUBLAS_FUNCTION(cublasCgeam_64);
    static const auto geam_16 = CUBLAS_FUNCTION(cublasZgeam_64);
    const TransposeCase& x = operands.transpose;
    const int bytes = size_of(x.type);
    if (bytes < 4 || x.batch > 1) throw Error(Status::invalid_argument, "has no such call");
    const auto call = [&]<class T>(auto geam, T one) {
      const T zero{};
      T* out = reinterpret_cast<T*>(operands.out);
      check_cublas(geam(handle(), CUBLAS_OP_T, CUBLAS_OP_N, x.cols, x.rows, &one,
                        reinterpret_cast<T*>(operands.in), x.rows + x.pad, &zero, out,
                        x.cols + x.pad, out, x.cols + x.pad));
    };
    if (x.type == Type::c64) return call(geam_c64, cuComplex{1, 0});
    if (bytes == 4) call(geam_4, 1.0F);
    if (bytes == 8) call(geam_8, 1.0);
    if (bytes == 16) call(geam_16, cuDoubleComplex{1, 0});
  }

  void solve(const LinalgOperands& operands) override { solvers_.run(operands, handle(), stream_); }

 private:
  cublasHandle_t handle() {
    if (handle_) return handle_.get();
    cublasHandle_t created = nullptr;
    check_cublas(CUBLAS_FUNCTION(cublasCreate_v2)(&created));
    handle_ = {created, CUBLAS_FUNCTION(cublasDestroy_v2)};
    check_cublas(CUBLAS_FUNCTION(cublasSetStream_v2)(created, stream_));
    // The promise that we keep too: half types are summed in f32 throughout.
    check_cublas(CUBLAS_FUNCTION(cublasSetMathMode)(
        created, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return created;
  }

  /// By `gemv` if that can take the case.
  template <class T>
  void multiply(const GemmOperands& operands, auto gemv) {
    const auto& [x, layout, a, b, c, bias] = operands;
    if (!x.is_gemv || x.batch > 1 || x.pointers) return multiply_matrices<T>(operands);
    const T alpha = cublas_scalar<T>(1);
    const T beta = cublas_scalar<T>(x.beta);
    check_cublas(gemv(handle(), cublas_operation(layout.a.op), layout.a.rows, layout.a.cols, &alpha,
                      static_cast<T*>(a), layout.a.ld, static_cast<T*>(b), 1, &beta,
                      static_cast<T*>(c), 1));
  }

  template <class Scalar>
  void multiply_matrices(const GemmOperands& operands) {
    static const auto single = CUBLAS_FUNCTION(cublasGemmEx_64);
    static const auto strided = CUBLAS_FUNCTION(cublasGemmStridedBatchedEx_64);
    static const auto pointed = CUBLAS_FUNCTION(cublasGemmBatchedEx_64);
    const auto& [x, layout, a, b, c, bias] = operands;
    const auto alpha = cublas_scalar<Scalar>(1);
    const auto beta = cublas_scalar<Scalar>(x.beta);
    const cudaDataType type = cuda_type(x.type);
    const cudaDataType result = cuda_type(x.result_type());
    const auto call = [&](auto function, auto... matrices) {
      const GemmCase& gemm = operands.gemm;
      check_cublas(function(handle(), cublas_operation(gemm.ops[0]), cublas_operation(gemm.ops[1]),
                            gemm.m, gemm.n, gemm.k, &alpha, matrices..., compute_type(gemm.type),
                            CUBLAS_GEMM_DEFAULT));
    };

    if (x.pointers) {
      // It would fault, and the process could use the GPU no more.
      if (layout.a.first_byte() % 16 != 0)
        throw Error(Status::invalid_argument, "needs aligned pointers");
      call(pointed, static_cast<void**>(a), type, layout.a.ld, static_cast<void**>(b), type,
           layout.b.ld, &beta, static_cast<void**>(c), result, layout.c.ld, x.batch);
    } else if (x.batch == 1) {
      call(single, a, type, layout.a.ld, b, type, layout.b.ld, &beta, c, result, layout.c.ld);
    } else {
      call(strided, a, type, layout.a.ld, layout.a.stride, b, type, layout.b.ld, layout.b.stride,
           &beta, c, result, layout.c.ld, layout.c.stride, x.batch);
    }
  }

  /// A case's first call finds its algorithm, and that call is never timed.
  void multiply_with_epilogue(const GemmOperands& operands) {
    static const auto matmul = CUBLAS_FUNCTION(cublasLtMatmul);
    if (!product_ || product_->gemm() != operands.gemm)
      product_.emplace(session(), operands.gemm, operands.bias,
                       CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    check_cublas(product_->queue(matmul, operands.a, operands.b, operands.c, operands.bias));
  }

  LtSession session() {
    constexpr std::size_t bytes = 32 << 20;
    if (!workspace_) {
      void* memory = nullptr;
      if (cudaMalloc(&memory, bytes) != cudaSuccess) {
        cudaGetLastError();  // or the next case's launch would seem to have failed
        throw Error(Status::out_of_memory, "has no memory for its workspace");
      }
      workspace_.reset(memory);
    }
    // A cuBLAS handle is a cuBLASLt handle too.
    return {reinterpret_cast<cublasLtHandle_t>(handle()), stream_, workspace_.get(), bytes};
  }

  Stream stream_;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> handle_{nullptr, nullptr};
  std::unique_ptr<void, decltype(&cudaFree)> workspace_{nullptr, cudaFree};
  std::optional<LtProduct> product_;
  BatchedSolvers solvers_;
};

}  // namespace

std::unique_ptr<Peer> make_cublas_peer(const Context& context) {
  return std::make_unique<CublasPeer>(context.stream());
}

}  // namespace cliffless::bench
