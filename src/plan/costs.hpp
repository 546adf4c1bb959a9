// The staged kernel's cost model, in multiprocessor cycles. A multiprocessor issues four warp
// instructions a cycle, and serves one shared-memory wavefront.
#pragma once

namespace cliffless::plan::costs {

inline constexpr double per_warp_instruction = 0.25;
inline constexpr double per_thread_instruction = per_warp_instruction / 32;
inline double per_wavefront = 1;

inline constexpr double per_span_chunk = 2 * per_thread_instruction;
inline constexpr double per_run = 20 * per_thread_instruction;
inline constexpr double per_run_chunk = 8 * per_thread_instruction;
inline constexpr double per_ragged_run = 50 * per_thread_instruction;
inline constexpr double per_element = 30 * per_thread_instruction;

/// Padding leaves less room for data in flight.
inline constexpr double per_shared_byte = 0.005;

/// A block copies a broadcast operand once for all its matrices.
inline constexpr double broadcast_share = 0.1;

}  // namespace cliffless::plan::costs
