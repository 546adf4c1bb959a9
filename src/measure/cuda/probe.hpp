#pragma once

#include "core/cuda/context_state.hpp"
#include "measure/probe.hpp"

namespace cliffless::cuda {

std::unique_ptr<measuring::Probe> make_probe(const ContextState& state, cudaStream_t stream);

}  // namespace cliffless::cuda
