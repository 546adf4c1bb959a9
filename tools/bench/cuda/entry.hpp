// The parts of the benchmarks that exist only in a build with CUDA.
#pragma once

#include <memory>

#include "bench/peer.hpp"
#include "bench/workbench.hpp"

namespace cliffless::bench {

inline constexpr bool built_with_cuda = CLIFFLESS_WITH_CUDA;

/// Makes the context's device the current one.
std::unique_ptr<Workbench> make_cuda_workbench(const Context& context, std::size_t bytes);

std::unique_ptr<Peer> make_cublas_peer(const Context& context);

}  // namespace cliffless::bench
