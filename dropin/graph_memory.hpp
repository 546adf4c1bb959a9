// Scratch memory that a graph owns. An allocation node would do, but a graph that has one cannot be
// cloned, nested, or instantiated twice.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <span>

namespace cliffless::dropin {

/// Whether so much more would pass the share of the card that graphs may own. The program did not
/// plan for this memory, and may keep hundreds of graphs.
bool is_past_share_of_graphs(std::size_t bytes);

/// At least `bytes` on the current device, which last until the graph, its clones and their
/// executables are all gone. Empty if there is none to be had.
std::span<char> allocate_for_graph(CUgraph graph, std::size_t bytes);

/// For when the current CUDA context is new. A reset does not destroy the graphs that were made
/// before it, but they can never run again.
void free_graph_memory_of_earlier_contexts();

}  // namespace cliffless::dropin
