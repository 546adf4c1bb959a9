// Plans for powmod and mulmod on a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cliffless/plan.hpp"
#include "core/card.hpp"
#include "modular/problem.hpp"

namespace cliffless::plan {

/// The limbs for which kernels are compiled, close enough that one bit more costs little.
inline constexpr std::array thread_limbs = {2, 4, 6, 8, 12, 16, 18, 20, 22, 24, 28, 34};
inline constexpr std::array warp_limbs = {16,  32,  40,  48,  64,  72,  80, 96,
                                          112, 128, 144, 160, 192, 224, 256};

inline constexpr int modular_threads = 128;

/// The blocks of the warp kernel for which a multiprocessor has registers.
constexpr int resident_warp_blocks(int limbs, bool is_secret) {
  if (limbs <= 32) return is_secret ? 5 : 6;
  if (limbs <= 40 && !is_secret) return 4;
  return limbs <= 128 ? 3 : 2;
}

struct ModularPlan {
  bool by_warp = false;  ///< a warp has each number, and not a thread
  int limbs = 0;
  int widest_window = 1;
  int shared_bytes = 0;
  std::int64_t most_blocks = 0;

  // Of the table of a shared base's powers, if there is one.
  int table_window = 0;
  int table_rows = 0;
  std::size_t table_bytes = 0;
};

ModularPlan plan_modular(const ModularProblem& problem, const Card& card,
                         std::size_t scratch_bytes);

Plan describe(const ModularPlan& plan);

}  // namespace cliffless::plan
