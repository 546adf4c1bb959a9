#include "bench/lapack_peer.hpp"

#include <array>
#include <complex>
#include <vector>

// OpenBLAS installs no header for LAPACK. Fortran passes the length of each string last.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Text = const char*;
using Size = const int*;
using Potrf = void(Text, Size, void*, Size, int*, std::size_t);
using Potrs = void(Text, Size, Size, void*, Size, void*, Size, int*, std::size_t);
using Getrf = void(Size, Size, void*, Size, int*, int*);
using Getrs = void(Text, Size, Size, void*, Size, int*, void*, Size, int*, std::size_t);
using Getri = void(Size, void*, Size, int*, void*, Size, int*);
using Trtrs = void(Text, Text, Text, Size, Size, void*, Size, void*, Size, int*, std::size_t,
                   std::size_t, std::size_t);
using Syev = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, std::size_t,
                  std::size_t);
using Heev = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, int*, std::size_t,
                  std::size_t);
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Potrs spotrs_, dpotrs_, cpotrs_, zpotrs_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Getrs sgetrs_, dgetrs_, cgetrs_, zgetrs_;
Getri sgetri_, dgetri_, cgetri_, zgetri_;
Trtrs strtrs_, dtrtrs_, ctrtrs_, ztrtrs_;
Syev ssyev_, dsyev_;
Heev cheev_, zheev_;
}
// NOLINTEND(readability-identifier-naming)

namespace cliffless::bench {
namespace {

using enum linalg::Operation;

void solve_one(const LinalgOperands& operands, std::int64_t m,
               std::vector<std::complex<double>>& scratch) {
  const LinalgCase& x = operands.linalg;
  const int wide = int{real_of(x.type) == Type::f64}, type = 2 * int{is_complex(x.type)} + wide;
  const auto n = static_cast<int>(x.side), rhs = static_cast<int>(x.rhs),
             ld = static_cast<int>(operands.a.ld);
  const int room = static_cast<int>(scratch.size()) - 2 * n;
  char* a = x.takes_factors() ? operands.a[m] : operands.work[m];
  char* result = operands.result[m];
  int* pivots = operands.pivots + m * n;
  int info = 0;
  if (x.operation == cholesky)
    std::array{spotrf_, dpotrf_, cpotrf_, zpotrf_}[type]("L", &n, a, &ld, &info, 1);
  if (x.is({lu_factor, solve, inv, det, slogdet}))
    std::array{sgetrf_, dgetrf_, cgetrf_, zgetrf_}[type](&n, &n, a, &ld, pivots, &info);
  if (x.operation == cholesky_solve)
    std::array{spotrs_, dpotrs_, cpotrs_, zpotrs_}[type]("L", &n, &rhs, a, &ld, result, &ld, &info,
                                                         1);
  if (x.is({lu_solve, solve}))
    std::array{sgetrs_, dgetrs_, cgetrs_, zgetrs_}[type]("N", &n, &rhs, a, &ld, pivots, result, &ld,
                                                         &info, 1);
  if (x.operation == solve_triangular)
    std::array{strtrs_, dtrtrs_, ctrtrs_, ztrtrs_}[type]("L", "N", "N", &n, &rhs, a, &ld, result,
                                                         &ld, &info, 1, 1, 1);
  if (x.is({inv, lu_inv})) {
    std::copy_n(a, operands.a.step_bytes, result);
    std::array{sgetri_, dgetri_, cgetri_, zgetri_}[type](&n, result, &ld, pivots, scratch.data(),
                                                         &room, &info);
  }
  if (x.operation != eigh) return;
  const char* job = x.values_only ? "N" : "V";
  char* values = operands.reals + m * n * size_of(real_of(x.type));
  if (is_complex(x.type)) {
    std::array{cheev_, zheev_}[wide](job, "L", &n, a, &ld, values, scratch.data(), &room,
                                     &scratch[room], &info, 1, 1);
  } else {
    std::array{ssyev_, dsyev_}[wide](job, "L", &n, a, &ld, values, scratch.data(), &room, &info, 1,
                                     1);
  }
}

}  // namespace

void solve_by_lapack(const LinalgOperands& operands, int threads) {
  const LinalgCase& x = operands.linalg;
#pragma omp parallel num_threads(threads) if (x.batch > 1)
  {
    std::vector<std::complex<double>> scratch(70 * x.side);
#pragma omp for
    for (std::int64_t m = 0; m < x.batch; ++m) solve_one(operands, m, scratch);
  }
}

}  // namespace cliffless::bench
