// What launches need to know of a GPU. Planners include this, so it needs no header of CUDA's.
#pragma once

#include <string>

#include "core/card.hpp"

using cudaStream_t = struct CUstream_st*;

namespace cliffless::cuda {

struct Device {
  int ordinal = 0;
  std::string kind;  ///< tells the cards apart that need a profile of their own
  plan::Card card;
  bool reads_pageable_memory = false;
  bool overlaps_launches = false;
};

class ContextState;

/// Where a call's work goes.
struct Queue {
  const Device& device;
  cudaStream_t stream;
  ContextState& state;
};

}  // namespace cliffless::cuda
