// Tensor-core products of four warps, which run while the warps go on. Only sm_90a has them.
#pragma once

#include <cstdint>

#include "cuda/ptx/address.cuh"

namespace cliffless::cuda::ptx {

inline constexpr int warpgroup_threads = 128;

/// A thread's share of 64×128 sums. Warp w's lane 4g + t has, at 4j + 2h + e, the one in row
/// 16w + 8h + g and column 8j + 2t + e.
using WarpgroupSums = float[64];

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define CLIFFLESS_WARPGROUP_ASM(...) asm volatile(__VA_ARGS__)
inline constexpr bool has_warpgroup_products = true;
#else
#define CLIFFLESS_WARPGROUP_ASM(...)
inline constexpr bool has_warpgroup_products = false;
#endif

/// Describes 16 halves of each of some lines. Lines are 128 bytes long, start on 1,024 bytes in
/// groups of eight, and have chunk c of line i in place c ^ i % 8.
__device__ inline std::uint64_t swizzled_lines(SharedAddress first) {
  constexpr std::uint64_t group_bytes = 1024;
  constexpr std::uint64_t swizzle_of_128 = 1;
  return swizzle_of_128 << 62 | group_bytes / 16 << 32 | 1 << 16 | (first & 0x3FFFF) / 16;
}

#define CLIFFLESS_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define CLIFFLESS_SIXTEEN(i) \
  CLIFFLESS_FOUR(i), CLIFFLESS_FOUR((i) + 4), CLIFFLESS_FOUR((i) + 8), CLIFFLESS_FOUR((i) + 12)
#define CLIFFLESS_SUMS \
  CLIFFLESS_SIXTEEN(0), CLIFFLESS_SIXTEEN(16), CLIFFLESS_SIXTEEN(32), CLIFFLESS_SIXTEEN(48)

/// Starts d = a·bᵀ, or d += a·bᵀ, for 64 lines of a and 128 of b in f16.
template <bool adds>
__device__ inline void start_product([[maybe_unused]] WarpgroupSums& d,
                                     [[maybe_unused]] std::uint64_t a,
                                     [[maybe_unused]] std::uint64_t b) {
  CLIFFLESS_WARPGROUP_ASM(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "%64, %65, %66, 1, 1, 0, 0;" : CLIFFLESS_SUMS : "l"(a),
      "l"(b), "n"(int{adds}));
}

/// Before products whose sums the threads have used.
__device__ inline void hand_over_sums() {
  CLIFFLESS_WARPGROUP_ASM("wgmma.fence.sync.aligned;" :: : "memory");
}

__device__ inline void end_group_of_products() {
  CLIFFLESS_WARPGROUP_ASM("wgmma.commit_group.sync.aligned;" :: : "memory");
}

/// Waits for all but the last `running` groups. `d` may then be used, if none of those adds to it.
template <int running>
__device__ inline void wait_for_products([[maybe_unused]] WarpgroupSums& d) {
  CLIFFLESS_WARPGROUP_ASM(
      "wgmma.wait_group.sync.aligned %64;" : CLIFFLESS_SUMS : "n"(running) : "memory");
}

/// A warpgroup that needs few registers gives the rest to those that need many.
template <int count>
__device__ inline void keep_registers() {
  CLIFFLESS_WARPGROUP_ASM("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count));
}

template <int count>
__device__ inline void claim_registers() {
  CLIFFLESS_WARPGROUP_ASM("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count));
}

#undef CLIFFLESS_SUMS
#undef CLIFFLESS_SIXTEEN
#undef CLIFFLESS_FOUR
#undef CLIFFLESS_WARPGROUP_ASM

}  // namespace cliffless::cuda::ptx
