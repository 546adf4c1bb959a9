// cuBLAS through its own interface. It is loaded here, so the command starts on a machine without.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>

#include "bench/cuda/entry.hpp"

#define CUBLAS_FUNCTION(name) reinterpret_cast<decltype(&(name))>(find(#name))

namespace cliffless::bench {
namespace {

void* open_cublas() {
  const std::string file = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* library = dlopen(file.c_str(), RTLD_LAZY);
  return library != nullptr ? library
                            : dlopen((CLIFFLESS_TOOLKIT_LIBRARIES "/" + file).c_str(), RTLD_LAZY);
}

void* find(const char* symbol) {
  static void* const library = open_cublas();
  void* function = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (function == nullptr) throw Error(Status::no_device, "not installed");
  return function;
}

void must(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(Status::device_error, CUBLAS_FUNCTION(cublasGetStatusString)(status));
}

cudaDataType cuda_type(Type type) {
  switch (type) {
    case Type::f32: return CUDA_R_32F;
    case Type::f64: return CUDA_R_64F;
    case Type::f16: return CUDA_R_16F;
    default: return CUDA_R_16BF;
  }
}

class CublasPeer final : public Peer {
 public:
  explicit CublasPeer(Stream stream) : stream_(stream) {}

  [[nodiscard]] std::string name() const override { return "cuBLAS"; }

  void gemm(const GemmOperands& operands) override {
    static const auto sgemv = CUBLAS_FUNCTION(cublasSgemv_v2_64);
    static const auto dgemv = CUBLAS_FUNCTION(cublasDgemv_v2_64);
    const GemmCase& x = operands.gemm;
    const Storage& a = operands.layout.a;
    const auto call = [&]<class T>(auto gemv, T one) {
      const auto beta = static_cast<T>(x.beta);
      must(gemv(handle(), a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, a.rows, a.cols, &one,
                static_cast<T*>(operands.a), a.ld, static_cast<T*>(operands.b), 1, &beta,
                static_cast<T*>(operands.c), 1));
    };
    if (x.is_gemv && x.batch == 1 && !x.pointers && size_of(x.type) > 2) {
      x.type == Type::f32 ? call(sgemv, 1.0F) : call(dgemv, 1.0);
    } else if (x.type == Type::f64) {
      multiply<double>(operands, CUBLAS_COMPUTE_64F);
    } else {
      multiply<float>(operands, CUBLAS_COMPUTE_32F);
    }
  }

  void transpose(const TransposeOperands& operands) override {
    static const auto geam_4 = CUBLAS_FUNCTION(cublasSgeam_64);
    static const auto geam_8 = CUBLAS_FUNCTION(cublasDgeam_64);
    static const auto geam_16 = CUBLAS_FUNCTION(cublasZgeam_64);
    const TransposeCase& x = operands.transpose;
    const int bytes = size_of(x.type);
    if (bytes < 4 || x.batch > 1) throw Error(Status::invalid_argument, "has no such call");
    const auto call = [&]<class T>(auto geam, T one) {
      const T zero{};
      T* out = reinterpret_cast<T*>(operands.out);
      must(geam(handle(), CUBLAS_OP_T, CUBLAS_OP_N, x.cols, x.rows, &one,
                reinterpret_cast<T*>(operands.in), x.rows + x.pad, &zero, out, x.cols + x.pad, out,
                x.cols + x.pad));
    };
    if (bytes == 4) call(geam_4, 1.0F);
    if (bytes == 8) call(geam_8, 1.0);
    if (bytes == 16) call(geam_16, cuDoubleComplex{1, 0});
  }

 private:
  cublasHandle_t handle() {
    if (handle_) return handle_.get();
    cublasHandle_t created = nullptr;
    must(CUBLAS_FUNCTION(cublasCreate_v2)(&created));
    handle_ = {created, CUBLAS_FUNCTION(cublasDestroy_v2)};
    must(CUBLAS_FUNCTION(cublasSetStream_v2)(created, stream_));
    // The promise that we keep too: half types are summed in f32 throughout.
    must(CUBLAS_FUNCTION(cublasSetMathMode)(created,
                                            CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return created;
  }

  template <class Scalar>
  void multiply(const GemmOperands& operands, cublasComputeType_t compute) {
    static const auto single = CUBLAS_FUNCTION(cublasGemmEx_64);
    static const auto strided = CUBLAS_FUNCTION(cublasGemmStridedBatchedEx_64);
    static const auto pointed = CUBLAS_FUNCTION(cublasGemmBatchedEx_64);
    const auto& [x, layout, a, b, c] = operands;
    const Scalar alpha = 1;
    const auto beta = static_cast<Scalar>(x.beta);
    const cudaDataType type = cuda_type(x.type);
    const auto call = [&](auto function, auto... matrices) {
      const auto op = [](const Storage& storage) {
        return storage.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
      };
      must(function(handle(), op(operands.layout.a), op(operands.layout.b), operands.gemm.m,
                    operands.gemm.n, operands.gemm.k, &alpha, matrices..., compute,
                    CUBLAS_GEMM_DEFAULT));
    };

    if (x.pointers) {
      // It would fault, and the process could use the GPU no more.
      if (x.offset * size_of(x.type) % 16 != 0)
        throw Error(Status::invalid_argument, "needs aligned pointers");
      call(pointed, static_cast<void**>(a), type, layout.a.ld, static_cast<void**>(b), type,
           layout.b.ld, &beta, static_cast<void**>(c), type, layout.c.ld, x.batch);
    } else if (x.batch == 1) {
      call(single, a, type, layout.a.ld, b, type, layout.b.ld, &beta, c, type, layout.c.ld);
    } else {
      call(strided, a, type, layout.a.ld, layout.a.stride, b, type, layout.b.ld, layout.b.stride,
           &beta, c, type, layout.c.ld, layout.c.stride, x.batch);
    }
  }

  Stream stream_;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy_v2)> handle_{nullptr, nullptr};
};

}  // namespace

std::unique_ptr<Peer> make_cublas_peer(const Context& context) {
  return std::make_unique<CublasPeer>(context.stream());
}

}  // namespace cliffless::bench
