// The GPU's rings of residues, with their shared memory, on the host.
#pragma once

#include <vector>

#include "modular/products.hpp"
#include "modular/thread_arithmetic.hpp"
#include "modular/warp_arithmetic.hpp"
#include "support/numbers.hpp"
#include "unit/host_warp.hpp"

namespace cliffless::modular {

inline constexpr int widest_window = 3;
inline constexpr Limb poison = 0xDEADBEEF;

template <int limbs>
struct ByThread {
  std::vector<Limb> memory =
      std::vector<Limb>(thread_memory_limbs(limbs, job_slots(widest_window)), poison);
  Residues<ThreadArithmetic<limbs, 1>> ring{memory.data()};

  explicit ByThread(bool /*is_secret*/) {}
};

template <int limbs>
struct ByWarp {
  std::vector<Limb> memory =
      std::vector<Limb>(warp_memory_limbs(limbs, job_slots(widest_window)), poison);
  Residues<WarpArithmetic<HostWarp, limbs>> ring;

  explicit ByWarp(bool is_secret) : ring(memory.data(), is_secret) {}
};

inline std::vector<Limb> limbs_of(const test::Number& number, int count) {
  std::vector<Limb> limbs(count);
  test::put(number, limbs.data(), count);
  return limbs;
}

}  // namespace cliffless::modular
