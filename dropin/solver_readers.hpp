// From each signature of a batched factorisation or solve to a Call.
#pragma once

#include <cusolverDn.h>

#include "call.hpp"

namespace cliffless::dropin {

/// MAGMA's integers have 32 bits or 64. Taken as 64, either kind is passed on unharmed.
using MagmaInt = std::int64_t;

/// T is the type of the elements, and Int that of the sizes.
template <class T, class Int>
class SolverReaders {
  using Real = std::conditional_t<real_of(type_of<T>) == Type::f32, float, double>;

 public:
  static Call getrf(cublasHandle_t handle, Int n, T* const* a, Int lda, int* pivots, int* info,
                    Int count) {
    Call call = square(Operation::getrf, handle, n, a, lda, count);
    call.pivots = pivots;
    call.info = info;
    if (pivots == nullptr) call.object(Reason::mode);
    return call;
  }

  static Call getrs(cublasHandle_t handle, cublasOperation_t op, Int n, Int columns,
                    const T* const* lu, Int lda, const int* pivots, T* const* b, Int ldb, int* info,
                    Int count) {
    Call call = with_output(square(Operation::getrs, handle, n, lu, lda, count), b, ldb, columns);
    call.shape.ops[0] = letter_of(op, call.shape.type);
    call.pivots = pivots;
    call.info = info;
    if (pivots == nullptr) call.object(Reason::mode);
    return call;
  }

  static Call getri(cublasHandle_t handle, Int n, const T* const* lu, Int lda, const int* pivots,
                    T* const* c, Int ldc, int* info, Int count) {
    Call call = getrs(handle, CUBLAS_OP_N, n, n, lu, lda, pivots, c, ldc, info, count);
    call.shape.operation = Operation::getri;
    return call;
  }

  static Call matinv(cublasHandle_t handle, Int n, const T* const* a, Int lda, T* const* c, Int ldc,
                     int* info, Int count) {
    constexpr int most_side = 32;
    Call call = with_output(square(Operation::matinv, handle, n, a, lda, count), c, ldc, n);
    call.info = info;
    if (n > most_side) call.object(Reason::invalid);
    return call;
  }

  static Call trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill,
                   cublasOperation_t op, cublasDiagType_t diagonal, Int m, Int n, const T* alpha,
                   const T* const* a, Int lda, T* const* b, Int ldb, Int count) {
    const bool is_right = side == CUBLAS_SIDE_RIGHT;
    Call call = with_output(square(Operation::trsm, handle, is_right ? n : m, a, lda, count), b,
                            ldb, is_right ? m : n);
    call.shape.ops[0] = letter_of(op, call.shape.type);
    call.alpha = alpha;
    read_flag(call, Flag::upper, fill);
    read_flag(call, Flag::right_side, side);
    read_flag(call, Flag::unit_diagonal, diagonal);
    return call;
  }

  static Call potrf(cusolverDnHandle_t handle, cublasFillMode_t fill, Int n, T** a, Int lda,
                    int* info, Int count) {
    Call call = square(Operation::potrf, handle, n, a, lda, count);
    call.info = info;
    read_flag(call, Flag::upper, fill);
    return call;
  }

  static Call potrs(cusolverDnHandle_t handle, cublasFillMode_t fill, Int n, Int columns, T** a,
                    Int lda, T** b, Int ldb, int* info, Int count) {
    Call call = with_output(square(Operation::potrs, handle, n, a, lda, count), b, ldb, columns);
    call.info = info;
    read_flag(call, Flag::upper, fill);
    if (columns != 1 || info == nullptr) call.object(Reason::invalid);
    return call;
  }

  static Call syevj(cusolverDnHandle_t handle, cusolverEigMode_t job, cublasFillMode_t fill, Int n,
                    T* a, Int lda, Real* values, T* work, Int work_elements, int* info,
                    syevjInfo_t settings, Int count) {
    Call call = eigen(handle, job, fill, n, a, lda, values, info, count);
    if (work == nullptr || work_elements < 1 || settings == nullptr) call.object(Reason::invalid);
    if (wants_unsorted_eigenvalues) call.object(Reason::mode);
    return call;
  }

  /// For any type, whatever T is.
  static Call syev(cusolverDnHandle_t handle, cusolverDnParams_t /*settings*/,
                   cusolverEigMode_t job, cublasFillMode_t fill, Int n, cudaDataType a_type,
                   void* a, Int lda, cudaDataType values_type, void* values,
                   cudaDataType compute_type, void* work, std::size_t work_bytes,
                   void* /*host_work*/, std::size_t /*host_bytes*/, int* info, Int count) {
    Call call = eigen(handle, job, fill, n, a, lda, values, info, count);
    const std::uint8_t type = type_of_data(a_type);
    call.shape.type = call.shape.result_type = call.shape.scalar_type = type;
    if (type == 0 || size_of(Type{type}) < 4 || compute_type != a_type ||
        Type{type_of_data(values_type)} != real_of(Type{type}))
      call.object(Reason::type);
    if (work == nullptr || work_bytes == 0) call.object(Reason::invalid);
    return call;
  }

  static Call magma_getrf(MagmaInt m, MagmaInt n, T** a, MagmaInt lda, int** pivots, int* info,
                          MagmaInt count, void* queue) {
    Call call = square(Operation::getrf, queue, narrow(n), a, narrow(lda), narrow(count));
    call.pivots = static_cast<const void*>(pivots);
    call.info = info;
    call.shape.set(Flag::listed_pivots);
    if (narrow(m) != narrow(n)) call.object(Reason::layout);
    return call;
  }

  static Call magma_potrs(MagmaInt fill, MagmaInt n, MagmaInt columns, T** a, MagmaInt lda, T** b,
                          MagmaInt ldb, MagmaInt count, void* queue) {
    constexpr int magma_lower = 122;  // and the upper triangle is the one before
    Call call =
        with_output(square(Operation::potrs, queue, narrow(n), a, narrow(lda), narrow(count)), b,
                    narrow(ldb), narrow(columns));
    read_flag(call, Flag::upper, magma_lower - std::int64_t{narrow(fill)});
    return call;
  }

 private:
  static int narrow(MagmaInt value) { return static_cast<int>(value); }

  /// In place, until it gets another output.
  static Call square(Operation operation, void* handle, std::int64_t n, const T* const* a,
                     std::int64_t lda, std::int64_t count) {
    constexpr auto type = static_cast<std::uint8_t>(type_of<T>);
    const Shape shape{.m = n,
                      .n = n,
                      .count = count,
                      .ld = {lda, 0, lda},
                      .operation = operation,
                      .batch = Batch::pointers,
                      .type = type,
                      .result_type = type,
                      .scalar_type = type};
    const auto* array = static_cast<const void*>(a);
    return {.shape = shape, .handle = handle, .a = array, .c = array};
  }

  static Call with_output(Call call, T* const* c, std::int64_t ldc, std::int64_t columns) {
    call.c = static_cast<const void*>(c);
    call.shape.ld[2] = ldc;
    call.shape.n = columns;
    return call;
  }

  static Call eigen(void* handle, cusolverEigMode_t job, cublasFillMode_t fill, Int n, void* a,
                    Int lda, void* values, int* info, Int count) {
    Call call = square(Operation::syev, handle, n, nullptr, lda, count);
    call.a = call.c = a;
    call.shape.batch = Batch::strided;
    __builtin_mul_overflow(n, lda, call.shape.stride.data());
    call.shape.stride[2] = call.shape.stride[0];
    call.values = values;
    call.info = info;
    read_flag(call, Flag::upper, fill);
    read_flag(call, Flag::vectors, job);
    return call;
  }

  /// Each of these enumerations has 1 for the flag, and 0 for the other choice.
  static void read_flag(Call& call, Flag flag, std::int64_t value) {
    if (value == 1) call.shape.set(flag);
    if (value != 0 && value != 1) call.object(Reason::invalid);
  }
};

}  // namespace cliffless::dropin
