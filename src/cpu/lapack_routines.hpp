// OpenBLAS installs no header for LAPACK. Fortran passes the length of each string last.
#pragma once

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Potrf = void(const char*, const int*, void*, const int*, int*, std::size_t);
using Getrf = void(const int*, const int*, void*, const int*, int*, int*);
using Syevd = void(const char*, const char*, const int*, void*, const int*, void*, void*,
                   const int*, int*, const int*, int*, std::size_t, std::size_t);
using Heevd = void(const char*, const char*, const int*, void*, const int*, void*, void*,
                   const int*, void*, const int*, int*, const int*, int*, std::size_t, std::size_t);
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Syevd ssyevd_, dsyevd_;
Heevd cheevd_, zheevd_;
}
// NOLINTEND(readability-identifier-naming)
