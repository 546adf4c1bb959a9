// The shuffle kernel, for the tiniest products: a vector holds the elements of c as they lie in
// memory, of several products if they fit, and each lane picks its factors out of two vectors of a
// and two of b.
//
// So c must be dense and column-major, and the a's and b's of `products_per_vector` products must
// each span at most two vectors, with no negative stride. Transpositions cost nothing.
#pragma once

#include <cstdint>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/simd.hpp"

namespace cliffless::cpu {

/// The masks that load `count` matrices into two vectors.
template <class S>
struct Window {
  S::Mask low, high;
  std::int64_t high_offset;  ///< 0 if nothing is loaded there, which spares a cache line

  Window(const Matrices& x, std::int64_t rows, std::int64_t cols, std::int64_t count) {
    const std::int64_t span =
        (rows - 1) * x.row_stride + (cols - 1) * x.col_stride + (count - 1) * x.step + 1;
    low = at_most<S>(span);
    high = at_most<S>(span - S::lanes);
    high_offset = span > S::lanes ? S::lanes : 0;
  }
};

/// Products [begin, end), taken `together` at a time, and the element of their c's in lane 0.
struct ShuffleRun {
  std::int64_t begin, end;
  int together;
  int first_output;
};

template <class S>
[[gnu::flatten]] void shuffle_run(const Job& job, const ShuffleRun& run) {
  using Real = S::Real;
  using Vector = S::Vector;
  using Indices = S::Indices;
  const auto [begin, end, together, first_output] = run;

  Indices a_first{};
  Indices b_first{};
  int lane = -first_output;
  for (int product = 0; product < together; ++product) {
    for (int j = 0; j < job.n; ++j) {
      for (int i = 0; i < job.m; ++i, ++lane) {
        if (lane < 0 || lane >= S::lanes) continue;
        a_first[lane] = static_cast<int>(product * job.a.step + i * job.a.row_stride);
        b_first[lane] = static_cast<int>(product * job.b.step + j * job.b.col_stride);
      }
    }
  }
  const Indices a_step = Indices{} + static_cast<int>(job.a.col_stride);
  const Indices b_step = Indices{} + static_cast<int>(job.b.row_stride);
  const Window<S> a_window(job.a, job.m, job.k, together);
  const Window<S> b_window(job.b, job.k, job.n, together);
  const auto stored = at_most<S>(lane);
  const auto c = [&job, offset = first_output](std::int64_t product) {
    return job.c.at<Real>(product) + offset;
  };
  const Vector alpha = splat<S>(static_cast<Real>(job.alpha));
  const Vector beta = splat<S>(static_cast<Real>(job.beta));
  const bool reads_c = job.beta != 0;

  Vector old = reads_c ? S::load(c(begin), stored) : Vector{};
  for (std::int64_t product = begin; product < end; product += together) {
    tick<S>(job);
    const Real* a = job.a.at<Real>(product);
    const Real* b = job.b.at<Real>(product);
    const Vector a_low = S::load(a, a_window.low);
    const Vector a_high = S::load(a + a_window.high_offset, a_window.high);
    const Vector b_low = S::load(b, b_window.low);
    const Vector b_high = S::load(b + b_window.high_offset, b_window.high);

    Vector sum{};
    Indices from_a = a_first;
    Indices from_b = b_first;
    for (std::int64_t l = 0; l < job.k; ++l, from_a += a_step, from_b += b_step) {
      sum =
          S::multiply_add(S::select(a_low, a_high, from_a), S::select(b_low, b_high, from_b), sum);
    }
    sum *= alpha;
    if (reads_c) {
      sum = S::multiply_add(beta, old, sum);
      // Loaded ahead: a load that overlaps an earlier masked store has to wait for it.
      if (product + together < end) old = S::load(c(product + together), stored);
    }
    S::store(c(product), sum, stored);
  }
}

template <class S>
void shuffle(const Job& job) {
  const auto left_over = static_cast<int>(job.count % job.products_per_vector);
  const std::int64_t whole = job.count - left_over;
  for (int output = 0; output < job.m * job.n; output += S::lanes) {
    if (whole > 0) shuffle_run<S>(job, {0, whole, job.products_per_vector, output});
    if (left_over > 0) shuffle_run<S>(job, {whole, job.count, left_over, output});
  }
}

}  // namespace cliffless::cpu
