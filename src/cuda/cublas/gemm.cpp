#include "cuda/cublas/gemm.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>

#include "cuda/cublas/handle.hpp"
#include "cuda/cublas/scalars.hpp"
#include "cuda/runtime/scratch.hpp"

namespace cliffless::cuda {
namespace {

/// Where cuBLAS takes an operand's matrix `index` from: the matrix, or its place in a pointer
/// array.
void* argument_at(Operand operand, const Batch& batch, std::int64_t index, Type type) {
  const int step_bytes = operand.indirect ? int{sizeof(void*)} : size_of(type);
  operand.indirect = false;
  return matrix_address(operand, batch, index, step_bytes);
}

struct Call {
  const CublasLibrary& cublas;
  cublasHandle_t handle;
  const void* alpha;
  const void* beta;
  int dim;

  /// Multiplies `count` matrices along `dim`, from matrix `first` on.
  [[nodiscard]] cublasStatus_t operator()(const GemmProblem& problem, std::int64_t first,
                                          std::int64_t count) const {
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
      return cublas.gemm_batched(
          handle, op_a, op_b, m, n, k, alpha, static_cast<const void* const*>(a_at), data,
          a_layout.ld, static_cast<const void* const*>(b_at), data, b_layout.ld, beta,
          static_cast<void* const*>(c_at), data, ldc, count, compute, CUBLAS_GEMM_DEFAULT);
    }
    if (count == 1) {
      return cublas.gemm(handle, op_a, op_b, m, n, k, alpha, a_at, data, a_layout.ld, b_at, data,
                         b_layout.ld, beta, c_at, data, ldc, compute, CUBLAS_GEMM_DEFAULT);
    }
    return cublas.gemm_strided_batched(handle, op_a, op_b, m, n, k, alpha, a_at, data, a_layout.ld,
                                       a.batch_stride[dim], b_at, data, b_layout.ld,
                                       b.batch_stride[dim], beta, c_at, data, ldc,
                                       c.batch_stride[dim], count, compute, CUBLAS_GEMM_DEFAULT);
  }
};

void call_over_batch(const Call& call, const GemmProblem& problem) {
  const Batch& batch = problem.batch;
  const std::int64_t count = batch.count[call.dim];
  std::int64_t inner = 1;
  for (int d = 0; d < call.dim; ++d) inner *= batch.count[d];
  for (std::int64_t other = 0; other < batch.total / count; ++other) {
    const std::int64_t start = other % inner + other / inner * inner * count;
    for (std::int64_t done = 0; done < count; done += plan::cublas_max_batch) {
      call.cublas.check(
          call(problem, start + done * inner, std::min(count - done, plan::cublas_max_batch)),
          "multiply");
    }
  }
}

std::size_t c_bytes(const GemmProblem& problem) {
  return problem.m * problem.n * problem.batch.total * size_of(problem.type);
}

/// For an alpha on the device: in pieces of c that fit in `saved`, unless there is no need to save.
void call_guarded(const Call& call, const GemmProblem& problem, std::span<char> saved,
                  cudaStream_t stream) {
  if (!saved.empty() && c_bytes(problem) > saved.size()) {
    for (const GemmProblem& half : halves(problem)) call_guarded(call, half, saved, stream);
    return;
  }
  if (!saved.empty()) save_if_alpha_is_zero(problem, saved.data(), stream);
  call_over_batch(call, problem);
  restore_if_alpha_is_zero(problem, saved.data(), stream);
}

/// A host scalar in the accumulator's type.
class HostScalar {
 public:
  HostScalar(double value, Type type)
      : wide_(value), narrow_(static_cast<float>(value)), type_(type) {}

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
  // With a workspace from the context, streams share nothing, and the same call gives the same
  // bits.
  const Scratch scratch(device, context, plan::cublas_workspace_bytes);
  std::span<char> workspace(scratch.data(), scratch.bytes());
  const auto take = [&](std::size_t bytes) {
    bytes = round_up(bytes, 256);
    return std::exchange(workspace, workspace.subspan(bytes)).first(bytes);
  };

  const HostScalar host_alpha(problem.alpha.value, problem.type);
  const HostScalar host_beta(problem.beta.value, problem.type);
  const bool on_device = plan::needs_scalars_on_device(problem);
  // cuBLAS takes both scalars from the host or both from the device.
  const auto place = [&](const Coefficient& coefficient, const HostScalar& host) -> const void* {
    if (!on_device) return host.get();
    if (coefficient.pointer != nullptr) return coefficient.pointer;
    if (coefficient.is(1) && problem.type != Type::f64) return device.one;
    char* target = take(sizeof(double)).data();
    write_scalar(target, coefficient, problem.type, context.stream);
    return target;
  };
  const void* alpha = place(problem.alpha, host_alpha);
  const void* beta = place(problem.beta, host_beta);
  const bool saves = problem.alpha.pointer != nullptr && !problem.beta.is(0);
  const auto saved = take(saves ? std::min(c_bytes(problem), workspace.size() / 4 * 3) : 0);

  cublas.check(cublas.set_stream(handle.get(), context.stream), "take the stream");
  cublas.check(cublas.set_workspace(handle.get(), workspace.data(), workspace.size()),
               "take the workspace");
  cublas.check(cublas.set_pointer_mode(
                   handle.get(), on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST),
               "set the pointer mode");
  const Call call{cublas, handle.get(), alpha, beta, calls.batch_dim};
  const GemmProblem oriented = calls.transposed ? transposed(problem) : problem;
  if (problem.alpha.pointer != nullptr) {
    call_guarded(call, oriented, saved, context.stream);
  } else {
    call_over_batch(call, oriented);
  }
}

}  // namespace cliffless::cuda
