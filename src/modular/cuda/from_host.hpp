// Calls with some operand in host memory. They return when the work is done.
#pragma once

#include <array>

#include "core/cuda/device.hpp"
#include "core/cuda/scratch.hpp"
#include "modular/plan.hpp"

namespace cliffless::cuda {

inline constexpr std::array modular_inputs = {&ModularProblem::a, &ModularProblem::b,
                                              &ModularProblem::modulus};

/// What lies there.
struct OnHost {
  std::array<bool, modular_inputs.size()> inputs = {};
  bool result = false;
  bool offsets = false;
  bool status = false;  ///< and is not pinned

  bool operator==(const OnHost&) const = default;
};

/// What a call may take for a table or for tiles.
struct ModularResources {
  const plan::Card& card;
  ScratchSource& source;
  std::size_t optional_bytes;
};

// These return the status, and leave the problem's own as it is.

/// Of any operation but prodmod.
std::int64_t stream_items(ModularProblem problem, const OnHost& on_host,
                          const ModularResources& resources);
std::int64_t stream_segments(ModularProblem problem, const OnHost& on_host,
                             const ModularResources& resources);

}  // namespace cliffless::cuda
