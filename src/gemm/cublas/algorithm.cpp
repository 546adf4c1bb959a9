#include "gemm/cublas/algorithm.hpp"

#include <algorithm>

#include "gemm/cublas/calls.hpp"
#include "gemm/skinny/plan.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// Each kind has kernels of its own: halves aligned to 16 bytes, to 4 and to 2; f32; and f64
/// aligned to 16 bytes and to 8.
constexpr int kinds = 6;

/// The kinds three times over: for one product, for a batch, and for either with a short side.
constexpr std::array<Term<3 * kinds>, 21> terms = {{
    {all,
     "launch",
     {3.35, 2.72, 4.41, 5.6, 3.27, 4.35, 3.6, 2.31, 2.61, 3.48, 3.91, 3.62, 3.67, 3.42, 3.66, 3.84,
      3.55, 3.61}},
    {all,
     "launch of a skinny batch",
     {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.167, 0.049, 0.00958, 0.0183, 0.161, 0.0253}},
    {all,
     "launch with a beta",
     {0.205, 0.357, 0.474, 0.302, 0.355, 0.293, 0.394, 0.348, 0.25, 0.842, 0.711, 0.48, 0.138,
      0.297, 0.347, 0.316, 0.301, 0.449}},
    {all,
     "launch with a transposed",
     {0.0366, 0.0351, 0.0777, 1.41, 0.0738, 5.87, 0.0712, 0.13, 0.123, 0.0702, 0.0992, 0.148,
      0.0398, 0.0398, 0.0234, 0.0706, 0.0442, 0.329}},
    {all,
     "first of k",
     {0.000724, 0.000383, 0.00039, 0.00869, 0.000951, 0.00121, 0.00107, 0.00368, 0.00206, 0.00402,
      0.00185, 0.0022, 0.00063, 0.000769, 0.000452, 0.000833, 0.000507, 0.000439}},
    {all,
     "first of k with a transposed",
     {0.000289, 0.000261, 0.000502, 0.00114, 0.000557, 0.000549, 0.000512, 0.00245, 0.00195,
      0.000894, 0.00134, 0.00129, 0.00039, 0.000971, 0.000333, 0.000892, 0.000423, 0.000956}},
    {all,
     "more of k",
     {0.00162, 0.0139, 0.0119, 0.00702, 0.00757, 0.00345, 0.000412, 0.00903, 0.00749, 0.00936,
      0.00412, 0.00643, 0.00199, 0.00937, 0.0115, 0.0183, 0.00869, 0.011}},
    {memory,
     "bytes",
     {5.3e-07, 7.53e-07, 1.32e-06, 2.47e-07, 4.74e-07, 4.22e-07, 2.91e-07, 9.6e-08, 1.32e-07,
      8.44e-08, 2.29e-07, 2.56e-07, 3.04e-07, 3.1e-07, 6.56e-07, 3.21e-07, 3.06e-07, 3.3e-07}},
    {memory,
     "elements of c",
     {3.96e-08, 2.42e-07, 3.64e-07, 1.02e-06, 9.85e-07, 1.13e-06, 8.81e-08, 1.06e-06, 4.13e-07,
      2.83e-06, 1.73e-06, 2.6e-06, 5.77e-08, 1.38e-06, 2.51e-08, 8.13e-07, 6.53e-07, 1.17e-06}},
    {tensor_cores,
     "multiplications",
     {1.2e-10, 4.9e-10, 1.4e-09, 2.08e-09, 1.64e-09, 2.89e-09, 2.14e-10, 1.17e-09, 4.61e-10,
      3.26e-09, 4.75e-09, 2.65e-09, 7.01e-10, 8.88e-10, 3.94e-10, 3.52e-09, 3.86e-09, 7.41e-09}},
    {tensor_cores,
     "steps of 32x32",
     {4.6e-06, 1.85e-05, 3.75e-05, 2.16e-05, 2.79e-05, 3.39e-05, 1.16e-05, 3.22e-05, 1.08e-05,
      8.39e-05, 0.000176, 7.35e-05, 2.42e-05, 0.000914, 0.0011, 0.000417, 0.00026, 0.000403}},
    {tensor_cores,
     "steps of 64x64",
     {2.42e-05, 9.3e-05, 0.000145, 0.000501, 0.000146, 0.00091, 7.67e-05, 0.000207, 0.00142,
      0.000883, 0.000344, 0.001, 0.000113, 2.1e-06, 2.98e-06, 1.46e-05, 1.52e-05, 7.86e-06}},
    {tensor_cores,
     "steps of 128x64",
     {5.74e-05, 0.000253, 0.000358, 0.000439, 0.000391, 0.000322, 9.56e-05, 0.000259, 4.75e-05,
      6.04e-05, 0.000133, 0.000199, 0.000109, 1.58e-06, 2.04e-06, 7.17e-05, 1.18e-05, 6.49e-06}},
    {tensor_cores,
     "steps of 128x128",
     {0.13, 0.067, 0.186, 0.235, 0.305, 0.0732, 0.0427, 0.0508, 0.0105, 0.00981, 0.0236, 0.026,
      0.0153, 0.00021, 0.000278, 0.00679, 0.00155, 0.00085}},
    {tensor_cores,
     "steps of whole waves",
     {0.00583, 0.372, 0.485, 0.0324, 0.0349, 0.0261, 0.0386, 0.235, 0.204, 0.0326, 0.0074, 0.0149,
      0.00643, 0.000206, 0.000271, 0.00153, 0.00141, 0.000668}},
    {tensor_cores,
     "steps with a transposed",
     {1.06e-05, 5.16e-05, 0.000266, 1.76e-05, 9.66e-06, 5.95e-06, 1.78e-05, 4.99e-05, 0.000345,
      6.63e-05, 1.3e-05, 2.63e-05, 2.09e-05, 3.48e-06, 1.1e-05, 7.65e-05, 1.07e-05, 8.46e-06}},
    {tensor_cores,
     "tiles of 64x64",
     {0.000246, 0.000872, 0.000752, 0.00157, 0.0021, 0.00217, 0.000965, 0.00422, 0.00417, 0.00213,
      0.00184, 0.00393, 0.0014, 1.56e-05, 0.00169, 0.0015, 0.00397, 0.00399}},
    {tensor_cores,
     "tiles of 128x128",
     {0.000934, 0.00351, 0.00343, 0.00554, 0.00794, 0.00742, 0.00147, 0.000707, 0.000113, 0.000977,
      0.00144, 0.00132, 0.00161, 3.68e-06, 5.14e-06, 1.02e-05, 4.3e-05, 2.19e-05}},
    {tensor_cores,
     "elements of c to load",
     {9.34e-08, 2.56e-07, 3.94e-07, 2.35e-06, 7.34e-07, 1.22e-06, 6.29e-07, 7.59e-07, 1.52e-06,
      1.34e-06, 1.7e-06, 8.81e-07, 7.57e-07, 1.25e-06, 1.09e-06, 1.62e-06, 2.76e-06, 1.67e-06}},
    {waiting,
     "k of a batch",
     {0, 0, 0, 0, 0, 0, 0.000753, 0.0162, 0.0271, 0.0202, 0.00138, 0.00211, 0.000277, 0.00316,
      0.006, 0.0182, 0.00201, 0.0024}},
    {memory,
     "elements of c with a k of 1",
     {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1.23e-06, 1.62e-06, 1.56e-07, 2.07e-07, 6.34e-07,
      6.04e-07}},
}};

int kind_of(const GemmProblem& problem) {
  if (problem.type == Type::f32) return 3;
  const int alignment = alignment_for_cublas(with_aligned_pointers(problem));
  if (problem.type == Type::f64) return alignment == 16 ? 4 : 5;
  if (alignment == 16) return 0;
  return alignment > 2 ? 1 : 2;
}

bool has_short_side(const GemmProblem& problem) {
  return std::min({problem.m, problem.n, problem.k}) <= skinny_side;
}

int family_of(const GemmProblem& problem) {
  if (has_short_side(problem)) return 2 * kinds + kind_of(problem);
  return (problem.batch.total == 1 ? 0 : kinds) + kind_of(problem);
}

}  // namespace

Estimate<21, 18> estimate_for_cublas(const GemmProblem& problem, const Card& card) {
  const Sizes sizes(problem);
  const auto [m, n, k, batch, moved_bytes] = sizes;
  const auto tiles_of = [&sizes](double rows, double cols) {
    return std::ceil(sizes.m / rows) * std::ceil(sizes.n / cols) * sizes.batch;
  };
  const double steps = ceil_div(problem.k, is_16_bit(problem.type) ? 32 : 8);
  const bool loads_c = !problem.beta.is(0);
  // It cuts k only in a single product.
  const bool is_single = problem.batch.total == 1;
  const double waves = tiles_of(128, 128) / card.multiprocessors;
  const double transposed = once_if(blas_layout(problem.a, problem.m, problem.k).transposed);
  return {&terms,
          family_of(problem),
          {1,
           once_if(!is_single && has_short_side(problem)),
           once_if(loads_c),
           transposed,
           std::min(k, 128.0),
           transposed * std::min(k, 128.0),
           std::min(k, 512.0),
           moved_bytes,
           batch * m * n,
           batch * m * n * k,
           steps * tiles_of(32, 32),
           steps * tiles_of(64, 64),
           steps * std::min(tiles_of(128, 64), tiles_of(64, 128)),
           steps * waves,
           steps * (is_single && waves < 0.5 ? waves : std::ceil(waves)),
           transposed * steps * tiles_of(64, 64),
           tiles_of(64, 64),
           tiles_of(128, 128),
           loads_c ? batch * m * n : 0,
           is_single ? 0 : k,
           problem.k == 1 ? batch * m * n : 0}};
}

double microseconds_to_beat_cublas(const GemmProblem& problem, double cublas_microseconds) {
  constexpr double least_gain = 0.5;     // µs
  constexpr double quickest_call = 3.1;  // µs; hardly any takes less, whatever its estimate
  const double microseconds = cublas_microseconds - least_gain;
  // With a short side cuBLAS has so many cliffs that it does not get the benefit of the doubt. A
  // long call even stays ours if cuBLAS seems a little quicker: it can gain little, and may lose
  // much.
  constexpr double long_call = 50;  // µs
  if (has_short_side(problem)) return microseconds + 0.1 * std::max(microseconds - long_call, 0.0);
  const double doubt = problem.batch.total == 1 ? 1.25 : 1.15;  // one product's time varies more
  return std::max(microseconds / doubt, quickest_call);
}

}  // namespace cliffless::plan
