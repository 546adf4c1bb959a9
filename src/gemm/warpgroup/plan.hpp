// The general kernel's form for 16-bit floats, with wgmma. One to three warpgroups multiply a
// square block tile of 64 rows for each, and take 64 of k at a step.
//
// A panel lies in slabs of 64 lines of 64 elements. Each warp loads half a slab: its strip. A
// misaligned line comes with one more vector, and is then shifted into place.
#pragma once

#include <array>

#include "gemm/general/plan.hpp"

namespace cliffless::plan {

inline constexpr int slab_side = 64;
inline constexpr int slab_alignment = 1024;
inline constexpr int strip_lines = slab_side / 2;
inline constexpr int strip_bytes = strip_lines * slab_side * 2;
inline constexpr int lone_vector_bytes = strip_lines * vector_bytes;
inline constexpr int warpgroup_stage_bytes = 4 * (strip_bytes + lone_vector_bytes);
inline constexpr int warpgroup_max_stages = 4;

/// What registers allow, for blocks of one warpgroup and more.
inline constexpr std::array resident_warpgroup_blocks = {5, 2, 1};

/// Blocks that have a multiprocessor to themselves take block tiles in turn, since no other would
/// cover for their start. The first stages of a block tile load while the one before it is written.
constexpr bool takes_turns(const GeneralShape& shape) { return shape.warpgroups == 3; }
inline constexpr int early_stages = 2;

}  // namespace cliffless::plan
