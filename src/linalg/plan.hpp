// How a GPU takes a batch of factorisations or solves.
#pragma once

#include <array>
#include <cstdint>

#include "core/card.hpp"
#include "linalg/arguments.hpp"

namespace cliffless::linalg {

enum class Workers : std::uint8_t {
  tiny,     ///< a thread for each matrix, with few registers
  threads,  ///< the same with many
  /// A group of lanes, with tiles of 1, 4 or 8 columns.
  untiled_groups,
  narrow_groups,
  wide_groups,
};

constexpr bool are_threads(Workers workers) { return workers <= Workers::threads; }

constexpr int tile_width(Workers workers) {
  if (workers == Workers::wide_groups) return 8;
  return workers == Workers::narrow_groups ? 4 : 1;
}

/// Complex tiles have twice the FMAs for each load as they are, and wide ones would spill.
constexpr bool is_built(Workers workers, Type type) {
  return workers != Workers::wide_groups || !is_complex(type);
}

/// What is compiled into a kernel. The rest of an operation is in its arguments.
struct Kernel {
  Workers workers;
  Factoring factoring;
  bool solves;

  bool operator==(const Kernel&) const = default;
};

/// Of each type.
inline constexpr auto kernels = [] {
  using enum Workers;
  std::array<Kernel, 18> all{
      {{untiled_groups, Factoring::eigen, false}, {untiled_groups, Factoring::none, true}}};
  auto* next = all.begin() + 2;
  for (const Workers workers : {tiny, threads, narrow_groups, wide_groups}) {
    *next++ = {workers, Factoring::cholesky, false};
    *next++ = {workers, Factoring::lu, false};
    *next++ = {workers, Factoring::lu, true};
    *next++ = {workers, Factoring::none, true};
  }
  return all;
}();

inline constexpr int most_threads = 256;
inline constexpr int most_tiny_side = 4;

/// The matrix takes up to 128 registers.
constexpr int most_side_of_thread(int element_bytes) { return element_bytes <= 8 ? 8 : 5; }

/// Of a column in shared memory. It is odd, so that a row lies in different banks too.
constexpr int pitch_of(int side) { return side | 1; }

/// What is left to choose. No result depends on it.
struct Shape {
  Workers workers = Workers::tiny;
  int lanes = 1;  ///< of a group
  int matrices = 1;
  int threads = 32;
  int columns = 0;
  int columns_of_group = 1;
};

struct Launch {
  int kernel;  ///< an index into `kernels`
  std::int64_t blocks;
  int threads;
  int shared_bytes;
  Arguments arguments;
};

/// For a shape that shapes.cpp has made. It may need more shared memory than there is.
Launch launch_of(const Problem& problem, const Shape& shape, const plan::Card& card);

}  // namespace cliffless::linalg
