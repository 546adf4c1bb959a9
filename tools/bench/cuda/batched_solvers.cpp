#include "bench/cuda/batched_solvers.hpp"

#include <algorithm>
#include <array>

#include "bench/cuda/cublas_library.hpp"

// The routines of the four types differ only in what their pointers point to.
#define ROUTINE(before, after) \
  reinterpret_cast<decltype(&before##S##after)>(routine(#before "?" #after, x.type))

namespace cliffless::bench {
namespace {

using enum linalg::Operation;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

void check_solver(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw Error(Status::device_error, "status " + std::to_string(status));
}

float** listed(const LinalgOperands::Matrices& matrices) {
  return reinterpret_cast<float**>(matrices.pointers);
}

}  // namespace

void* BatchedSolvers::routine(std::string name, Type type) {
  std::ranges::replace(name, '?',
                       "SDCZ"[2 * int{is_complex(type)} + int{real_of(type) == Type::f64}]);
  void*& found = routines_[name];
  if (found == nullptr)
    found = (name.starts_with("cublas") ? find_in_cublas : find_in_cusolver)(name.c_str());
  return found;
}

cusolverDnHandle_t BatchedSolvers::solver(Stream stream) {
  if (solver_) return solver_.get();
  const auto named = [this](const char* name) { return routine(name, Type::f32); };
  cusolverDnHandle_t created = nullptr;
  check_solver(reinterpret_cast<decltype(&cusolverDnCreate)>(named("cusolverDnCreate"))(&created));
  solver_ = {created, reinterpret_cast<decltype(&cusolverDnDestroy)>(named("cusolverDnDestroy"))};
  check_solver(reinterpret_cast<decltype(&cusolverDnSetStream)>(named("cusolverDnSetStream"))(
      created, stream));
  return created;
}

void BatchedSolvers::run(const LinalgOperands& operands, cublasHandle_t blas, Stream stream) {
  const LinalgCase& x = operands.linalg;
  if (std::max({x.batch, x.rhs, operands.a.ld}) > INT32_MAX)
    throw Error(Status::invalid_argument, "has no such call");
  const auto n = static_cast<int>(x.side), rhs = static_cast<int>(x.rhs),
             ld = static_cast<int>(operands.a.ld), batch = static_cast<int>(x.batch);
  float** a = listed(x.takes_factors() ? operands.a : operands.work);
  float** result = listed(operands.result);
  const auto substitute = [&](cublasOperation_t op) {
    alignas(16) static constexpr std::array<float, 2> single_one = {1, 0};
    alignas(16) static constexpr std::array<double, 2> double_one = {1, 0};
    const auto* one = real_of(x.type) == Type::f32
                          ? single_one.data()
                          : reinterpret_cast<const float*>(double_one.data());
    check_cublas(ROUTINE(cublas, trsmBatched)(blas, CUBLAS_SIDE_LEFT, lower, op,
                                              CUBLAS_DIAG_NON_UNIT, n, rhs, one, a, ld, result, ld,
                                              batch));
  };
  constexpr int most_for_matinv = 32;
  int host_info = 0;
  if (x.operation == eigh) return find_eigenvalues(operands, stream);
  if (x.operation == inv && n <= most_for_matinv)
    return check_cublas(
        ROUTINE(cublas, matinvBatched)(blas, n, a, ld, result, ld, operands.info, batch));
  if (x.operation == cholesky)
    return check_solver(
        ROUTINE(cusolverDn, potrfBatched)(solver(stream), lower, n, a, ld, operands.info, batch));
  if (x.operation == cholesky_solve && rhs == 1)
    return check_solver(ROUTINE(cusolverDn, potrsBatched)(solver(stream), lower, n, rhs, a, ld,
                                                          result, ld, operands.info, batch));
  if (x.is({cholesky_solve, solve_triangular})) substitute(CUBLAS_OP_N);
  if (x.operation == cholesky_solve) substitute(CUBLAS_OP_C);
  if (x.is({lu_factor, solve, inv, det, slogdet}))
    check_cublas(
        ROUTINE(cublas, getrfBatched)(blas, n, a, ld, operands.pivots, operands.info, batch));
  if (x.is({lu_solve, solve}))
    check_cublas(ROUTINE(cublas, getrsBatched)(blas, CUBLAS_OP_N, n, rhs, a, ld, operands.pivots,
                                               result, ld, &host_info, batch));
  if (x.is({lu_inv, inv}))
    check_cublas(ROUTINE(cublas, getriBatched)(blas, n, a, ld, operands.pivots, result, ld,
                                               operands.info, batch));
}

/// By XsyevBatched, as PyTorch does. CUDA before 12.6 neither has nor declares it.
void BatchedSolvers::find_eigenvalues(const LinalgOperands& operands, Stream stream) {
  const LinalgCase& x = operands.linalg;
  constexpr std::int64_t most_at_once = 16384;  // its workspace grows with the batch
  const cusolverEigMode_t job =
      x.values_only ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
  for (std::int64_t first = 0; first < x.batch; first += most_at_once) {
    const auto call = [&]<class... Rest>(const char* name, Rest... rest) {
      using Function =
          cusolverStatus_t(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                           cublasFillMode_t, std::int64_t, cudaDataType, void*, std::int64_t,
                           cudaDataType, void*, cudaDataType, Rest..., std::int64_t);
      check_solver(reinterpret_cast<Function*>(routine(name, x.type))(
          solver(stream), nullptr, job, lower, x.side, cuda_type(x.type), operands.work[first],
          operands.work.ld, cuda_type(real_of(x.type)),
          operands.reals + first * x.side * size_of(real_of(x.type)), cuda_type(x.type), rest...,
          std::min(most_at_once, x.batch - first)));
    };
    std::size_t bytes = 0, host_bytes = 0;
    call("cusolverDnXsyevBatched_bufferSize", &bytes, &host_bytes);
    host_workspace_.resize(host_bytes);
    if (bytes > workspace_bytes_) {
      void* memory = nullptr;
      workspace_.reset();
      workspace_bytes_ = cudaMalloc(&memory, bytes) == cudaSuccess ? bytes : 0;
      cudaGetLastError();  // or the next case's launch would seem to have failed
      if (workspace_bytes_ == 0)
        throw Error(Status::out_of_memory, "has no memory for its workspace");
      workspace_.reset(memory);
    }
    call("cusolverDnXsyevBatched", workspace_.get(), bytes, host_workspace_.data(), host_bytes,
         operands.info + first);
  }
}

}  // namespace cliffless::bench
