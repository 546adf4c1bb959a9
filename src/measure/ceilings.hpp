#pragma once

#include "core/backend.hpp"
#include "measure/probe.hpp"

namespace cliffless::measuring {

cliffless_ceilings measure_ceilings(Probe& probe, const Backend& backend);

/// For each end of a copy that measures bandwidth: far larger than any cache, if memory allows.
std::size_t copy_test_bytes(const Probe& probe);

}  // namespace cliffless::measuring
