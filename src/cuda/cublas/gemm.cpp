#include "cuda/cublas/gemm.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "cuda/cublas/handle.hpp"
#include "cuda/cublas/scalars.hpp"
#include "cuda/runtime/scratch.hpp"

namespace cliffless::cuda {
namespace {

/// Where cuBLAS takes an operand's matrix `index` from: the matrix, or its place in a pointer array.
void* argument_at(Operand operand, const Batch& batch, std::int64_t index, Type type) {
  const int step_bytes = operand.indirect ? int{sizeof(void*)} : size_of(type);
  operand.indirect = false;
  return matrix_address(operand, batch, index, step_bytes);
}

struct Call {
  const CublasLibrary& cublas;
  cublasHandle_t handle;
  const GemmProblem& problem;
  const void* alpha;
  const void* beta;
  int dim;

  /// Multiplies `count` matrices along `dim`, from matrix `first` on.
  [[nodiscard]] cublasStatus_t operator()(std::int64_t first, std::int64_t count) const {
    const auto [m, n, k] = std::tuple(problem.m, problem.n, problem.k);
    const auto [a, b, c] = std::tie(problem.a, problem.b, problem.c);
    const Type type = problem.type;
    const Batch& batch = problem.batch;
    const BlasLayout a_layout = blas_layout(a, m, k);
    const BlasLayout b_layout = blas_layout(b, k, n);
    const std::int64_t ldc = blas_layout(c, m, n).ld;
    const cublasOperation_t op_a = a_layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t op_b = b_layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cudaDataType data = CublasLibrary::data_type(type);
    const cublasComputeType_t compute = CublasLibrary::compute_type(type);
    const void* a_at = argument_at(a, batch, first, type);
    const void* b_at = argument_at(b, batch, first, type);
    void* c_at = argument_at(c, batch, first, type);
    if (c.indirect) {
      return cublas.gemm_batched(handle, op_a, op_b, m, n, k, alpha, static_cast<const void* const*>(a_at), data, a_layout.ld,
                                 static_cast<const void* const*>(b_at), data, b_layout.ld, beta,
                                 static_cast<void* const*>(c_at), data, ldc, count, compute, CUBLAS_GEMM_DEFAULT);
    }
    if (count == 1) {
      return cublas.gemm(handle, op_a, op_b, m, n, k, alpha, a_at, data, a_layout.ld, b_at, data, b_layout.ld,
                         beta, c_at, data, ldc, compute, CUBLAS_GEMM_DEFAULT);
    }
    return cublas.gemm_strided_batched(handle, op_a, op_b, m, n, k, alpha, a_at, data, a_layout.ld, a.batch_stride[dim],
                                       b_at, data, b_layout.ld, b.batch_stride[dim], beta, c_at, data, ldc,
                                       c.batch_stride[dim], count, compute, CUBLAS_GEMM_DEFAULT);
  }
};

void call_over_batch(const Call& call) {
  const Batch& batch = call.problem.batch;
  const std::int64_t count = batch.count[call.dim];
  std::int64_t inner = 1;
  for (int d = 0; d < call.dim; ++d) inner *= batch.count[d];
  for (std::int64_t other = 0; other < batch.total / count; ++other) {
    const std::int64_t start = other % inner + other / inner * inner * count;
    for (std::int64_t done = 0; done < count; done += plan::cublas_max_batch) {
      call.cublas.check(call(start + done * inner, std::min(count - done, plan::cublas_max_batch)), "multiply");
    }
  }
}

/// A host scalar in the accumulator's type.
class HostScalar {
 public:
  HostScalar(double value, Type type) : wide_(value), narrow_(static_cast<float>(value)), type_(type) {}

  [[nodiscard]] const void* get() const {
    return type_ == Type::f64 ? static_cast<const void*>(&wide_) : &narrow_;
  }

 private:
  double wide_;
  float narrow_;
  Type type_;
};

}  // namespace

bool has_cublas() { return CublasLibrary::get() != nullptr; }

void cublas_gemm(const GemmProblem& problem, const plan::CublasCalls& calls, const Device& device,
                 const cliffless_context_options& context) {
  const CublasLibrary& cublas = *CublasLibrary::get();
  const BorrowedHandle handle(cublas, device.ordinal);
  // With a workspace for each call, streams share nothing, and the same call gives the same bits.
  const Scratch scratch(device, context, max_scratch_bytes);
  std::size_t reserved = 0;

  const HostScalar host_alpha(problem.alpha.value, problem.type);
  const HostScalar host_beta(problem.beta.value, problem.type);
  const bool on_device = problem.alpha.pointer != nullptr || problem.beta.pointer != nullptr;
  // cuBLAS takes both scalars from the host or both from the device.
  const auto place = [&](const Coefficient& coefficient, const HostScalar& host) -> const void* {
    if (!on_device) return host.get();
    if (coefficient.pointer != nullptr) return coefficient.pointer;
    reserved = 256;
    if (scratch.bytes() < reserved) {
      fail(Status::out_of_memory, "the workspace has {} bytes, and this call needs {}", scratch.bytes(), reserved);
    }
    write_scalar(scratch.data(), coefficient, problem.type, context.stream);
    return scratch.data();
  };
  const void* alpha = place(problem.alpha, host_alpha);
  const void* beta = place(problem.beta, host_beta);

  cublas.check(cublas.set_stream(handle.get(), context.stream), "take the stream");
  cublas.check(cublas.set_workspace(handle.get(), scratch.data() + reserved, scratch.bytes() - reserved), "take the workspace");
  cublas.check(cublas.set_pointer_mode(handle.get(), on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST),
               "set the pointer mode");
  call_over_batch({cublas, handle.get(), calls.transposed ? transposed(problem) : problem, alpha, beta, calls.batch_dim});
}

}  // namespace cliffless::cuda
