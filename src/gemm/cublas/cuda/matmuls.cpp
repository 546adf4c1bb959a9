#include "gemm/cublas/cuda/matmuls.hpp"

#include <cstdint>
#include <tuple>
#include <utility>

#include "gemm/cublas/calls.hpp"
#include "support/environment.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

const CublasLibrary& cublas() { return *CublasLibrary::get(); }

template <class Descriptor, class Attribute, class Value>
void set(cublasStatus_t (*setter)(Descriptor*, Attribute, const void*, std::size_t),
         Descriptor& descriptor, Attribute attribute, Value value) {
  cublas().check(setter(&descriptor, attribute, &value, sizeof value), "describe a product");
}

cudaDataType data_type(Type type) {
  if (is_16_bit(type)) return type == Type::f16 ? CUDA_R_16F : CUDA_R_16BF;
  return type == Type::f32 ? CUDA_R_32F : CUDA_R_64F;
}

/// These variables make cuBLAS lower the precision of all but pedantic calls, which can be slower.
cublasComputeType_t compute_type(const GemmProblem& product) {
  const Type type = product.type;
  if (product.allows_tf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  if (type == Type::f64) {
    return environment_flag("CUBLAS_EMULATE_DOUBLE_PRECISION") ? CUBLAS_COMPUTE_64F_PEDANTIC
                                                               : CUBLAS_COMPUTE_64F;
  }
  const bool may_be_lowered =
      type == Type::f32 && (environment_flag("NVIDIA_TF32_OVERRIDE") ||
                            environment_flag("CUBLAS_EMULATE_SINGLE_PRECISION"));
  return may_be_lowered ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
}

/// Returns how the stored matrix is to be read.
cublasOperation_t describe_layout(cublasLtMatrixLayoutOpaque_t& layout, const Operand& operand,
                                  std::int64_t rows, std::int64_t cols,
                                  const GemmProblem& product) {
  const BlasLayout stored = blas_layout(operand, rows, cols);
  if (stored.transposed) std::swap(rows, cols);
  cublas().check(
      cublas().init_layout(&layout, sizeof layout, data_type(product.type), rows, cols, stored.ld),
      "describe a matrix");
  const auto setter = cublas().set_in_layout;
  set(setter, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
      static_cast<std::int32_t>(product.batch.total));
  if (!operand.indirect)
    set(setter, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, operand.batch_stride[0]);
#if CUBLAS_VER_MAJOR >= 13
  if (operand.indirect)
    set(setter, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, CUBLASLT_BATCH_MODE_POINTER_ARRAY);
#endif
  return stored.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

cublasLtMatmulPreferenceOpaque_t preference_for(const GemmProblem& product,
                                                std::uint64_t most_workspace_bytes) {
  cublasLtMatmulPreferenceOpaque_t preference{};
  cublas().check(cublas().init_preference(&preference, sizeof preference), "describe a product");
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    set(cublas().set_in_preference, preference, attribute, value);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace_bytes);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, product.a.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, product.b.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, product.c.alignment);
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, product.c.alignment);
  // The other schemes of split-K add up partial sums in the output's type.
  if (is_16_bit(product.type))
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  return preference;
}

}  // namespace

Matmul::Matmul(cublasLtHandle_t handle, const GemmProblem& product,
               std::size_t most_workspace_bytes)
    : handle_(handle) {
  const auto [m, n, k] = std::tuple(product.m, product.n, product.k);
  cublas().check(cublas().init_operation(&operation_, sizeof operation_, compute_type(product),
                                         product.type == Type::f64 ? CUDA_R_64F : CUDA_R_32F),
                 "describe a product");
  const auto setter = cublas().set_in_operation;
  set(setter, operation_, CUBLASLT_MATMUL_DESC_TRANSA,
      describe_layout(a_, product.a, m, k, product));
  set(setter, operation_, CUBLASLT_MATMUL_DESC_TRANSB,
      describe_layout(b_, product.b, k, n, product));
  describe_layout(c_, product.c, m, n, product);
  if (plan::needs_scalars_on_device(product))
    set(setter, operation_, CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);

  auto preference = preference_for(product, most_workspace_bytes);
  int found = 0;
  const cublasStatus_t status = cublas().choose_algorithm(handle, &operation_, &a_, &b_, &c_, &c_,
                                                          &preference, 1, &choice_, &found);
  if (status != CUBLAS_STATUS_NOT_SUPPORTED) cublas().check(status, "choose a kernel");
  is_supported_ = found > 0;
  if (!is_supported_) choice_ = {};
}

void Matmul::run(const GemmProblem& product, const void* alpha, const void* beta, void* workspace,
                 cudaStream_t stream) const {
  void* c = const_cast<void*>(product.c.data);
  const cublasStatus_t status =
      cublas().matmul(handle_, &operation_, alpha, product.a.data, &a_, product.b.data, &b_, beta,
                      c, &c_, c, &c_, &choice_.algo, workspace, workspace_bytes(), stream);
  // Never out_of_memory, which promises that nothing was written: earlier calls may have.
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(Status::device_error, "cuBLAS could not multiply: {}", cublas().status_string(status));
}

std::shared_ptr<const Matmul> Matmuls::get(const GemmProblem& product,
                                           std::size_t most_workspace_bytes) {
  const auto& [a, b, c] = std::tie(product.a, product.b, product.c);
  // clang-format off
  return known_.get({static_cast<int>(product.type), product.m, product.n, product.k,
                     product.batch.total, c.indirect, product.allows_tf32, plan::needs_scalars_on_device(product),
                     static_cast<std::int64_t>(most_workspace_bytes),
                     a.alignment, a.row_stride, a.col_stride, a.batch_stride[0],
                     b.alignment, b.row_stride, b.col_stride, b.batch_stride[0],
                     c.alignment, c.row_stride, c.col_stride, c.batch_stride[0]},
                    [&] { return Matmul(handle(), product, most_workspace_bytes); });
  // clang-format on
}

cublasLtHandle_t Matmuls::handle() {
  const std::scoped_lock lock(mutex_);
  if (handle_ == nullptr) {
    cublasLtHandle_t created = nullptr;
    cublas().check(cublas().create(&created), "create a handle");
    handle_ = created;
  }
  return handle_;
}

}  // namespace cliffless::cuda
