// c = alpha · a + beta · c for m×n matrices of different element types, rounded once. With
// alpha = 0, a is not read. Any strides work, and row strides of 1 are fast.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/simd.hpp"

namespace cliffless::cpu {

/// One vector's worth of a column, in each of the three ways that it can lie in memory.
template <class S>
struct WholeVector {
  S::Vector load(const auto* from, std::int64_t /*stride*/) const { return S::load(from); }
  void store(auto* to, std::int64_t /*stride*/, S::Vector values) const { S::store(to, values); }
};

template <class S>
struct PartialVector {
  S::Mask mask;

  S::Vector load(const auto* from, std::int64_t /*stride*/) const { return S::load(from, mask); }
  void store(auto* to, std::int64_t /*stride*/, S::Vector values) const {
    S::store(to, values, mask);
  }
};

template <class S>
struct StridedVector {
  std::int64_t count;

  template <class T>
  S::Vector load(const T* from, std::int64_t stride) const {
    if (stride == 1) return S::load(from, at_most<S>(count));
    T gathered[S::lanes] = {};
    for (int i = 0; i < count && i < S::lanes; ++i) gathered[i] = from[i * stride];
    return S::load(gathered);
  }

  template <class T>
  void store(T* to, std::int64_t stride, S::Vector values) const {
    if (stride == 1) return S::store(to, values, at_most<S>(count));
    T rounded[S::lanes];
    S::store(rounded, values);
    for (int i = 0; i < count && i < S::lanes; ++i) to[i * stride] = rounded[i];
  }
};

template <class S, class From, class To, bool ReadsA, bool ReadsC>
[[gnu::flatten]] void convert_columns(const Job& given) {
  const Job job = given;  // a copy, which the stores to c cannot alias
  using Vector = S::Vector;
  const std::int64_t a_stride = job.a.row_stride;
  const std::int64_t c_stride = job.c.row_stride;
  const bool contiguous = (a_stride == 1 || !ReadsA) && c_stride == 1;
  const auto follows = [&](const Matrices& x) {
    return !x.indirect && (x.step == job.m || job.copies_gaps);
  };
  const bool one_run = contiguous && job.n == 1 && (follows(job.a) || !ReadsA) && follows(job.c);
  const std::int64_t rows = one_run ? job.m + (job.count - 1) * job.c.step : job.m;
  const std::int64_t count = one_run ? 1 : job.count;

  const Vector alpha = splat<S>(static_cast<S::Real>(job.alpha));
  const Vector beta = splat<S>(static_cast<S::Real>(job.beta));
  const auto combine = [&](const auto& access, const From* a, std::int64_t a_offset, const To* c) {
    Vector result{};
    if (ReadsA) result = alpha * access.load(a + a_offset, a_stride);
    if (ReadsC) {
      const Vector old = access.load(c, c_stride);
      result = ReadsA ? S::multiply_add(beta, old, result) : beta * old;
    }
    return result;
  };
  const auto update = [&](const auto& access, [[maybe_unused]] const From* a,
                          [[maybe_unused]] std::int64_t a_offset,
                          To* c) { access.store(c, c_stride, combine(access, a, a_offset, c)); };

  if (contiguous && rows <= S::lanes) {
    // Many columns are loaded before any is stored, because a load that overlaps an earlier masked
    // store has to wait for it.
    constexpr std::int64_t chunk = ReadsC ? 32 : 1;
    const PartialVector<S> column{at_most<S>(rows)};
    for (std::int64_t product = 0; product < count; ++product) {
      const From* a = ReadsA ? job.a.at<From>(product) : nullptr;
      To* c = job.c.at<To>(product);
      for (std::int64_t first = 0; first < job.n; first += chunk) {
        const std::int64_t end = ReadsC ? std::min(first + chunk, job.n) : first + 1;
        Vector results[chunk];
        for (std::int64_t j = first; j < end; ++j) {
          results[j - first] = combine(column, a, j * job.a.col_stride, c + j * job.c.col_stride);
        }
        for (std::int64_t j = first; j < end; ++j) {
          column.store(c + j * job.c.col_stride, 1, results[j - first]);
        }
      }
    }
    return;
  }

  const std::int64_t whole = rows / S::lanes * S::lanes;
  const PartialVector<S> rest{at_most<S>(rows - whole)};
  for (std::int64_t product = 0; product < count; ++product) {
    for (std::int64_t j = 0; j < job.n; ++j) {
      const From* a = ReadsA ? job.a.at<From>(product) + j * job.a.col_stride : nullptr;
      To* c = job.c.at<To>(product) + j * job.c.col_stride;
      if (contiguous) {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < whole; i += S::lanes) update(WholeVector<S>{}, a, i, c + i);
        if (whole < rows) update(rest, a, whole, c + whole);
      } else {
        for (std::int64_t i = 0; i < rows; i += S::lanes) {
          update(StridedVector<S>{rows - i}, a, i * a_stride, c + i * c_stride);
        }
      }
    }
  }
}

template <class S, class From, class To>
void convert(const Job& job) {
  if (job.alpha != 0 && job.beta != 0) return convert_columns<S, From, To, true, true>(job);
  if (job.alpha != 0) return convert_columns<S, From, To, true, false>(job);
  if (job.beta != 0) return convert_columns<S, From, To, false, true>(job);
  convert_columns<S, From, To, false, false>(job);
}

}  // namespace cliffless::cpu
