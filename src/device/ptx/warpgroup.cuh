// wgmma: asynchronous tensor-core products of a warpgroup, which is four warps. Only sm_90a has it.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "device/ptx/address.cuh"

namespace cliffless::cuda::ptx {

inline constexpr int warpgroup_threads = 128;

/// A thread's fragment of 64×`cols` sums. Warp w's lane 4g + t has, at 4j + 2h + e, the one in row
/// 16w + 8h + g and column 8j + 2t + e.
template <int cols>
using WarpgroupSums = float[cols / 2];

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define CLIFFLESS_WARPGROUP_ASM(...) asm volatile(__VA_ARGS__)
inline constexpr bool has_warpgroup_products = true;
#else
#define CLIFFLESS_WARPGROUP_ASM(...)
inline constexpr bool has_warpgroup_products = false;
#endif

/// The matrix descriptor for 16 of k of some rows of 16-bit floats. They lie in slabs of 64 lines
/// of 128 bytes, aligned to 1,024 bytes, with the 128-byte swizzle: vector c of line i is in
/// place c ^ i % 8.
__device__ inline std::uint64_t swizzled_lines(SharedAddress first) {
  constexpr std::uint64_t slab_bytes = 8192;
  constexpr std::uint64_t bytes_of_eight_lines = 1024;
  constexpr std::uint64_t swizzle_of_128 = 1;
  return swizzle_of_128 << 62 | bytes_of_eight_lines / 16 << 32 | slab_bytes / 16 << 16 |
         (first & 0x3FFFF) / 16;
}

#define CLIFFLESS_FOUR(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define CLIFFLESS_SIXTEEN(i) \
  CLIFFLESS_FOUR(i), CLIFFLESS_FOUR((i) + 4), CLIFFLESS_FOUR((i) + 8), CLIFFLESS_FOUR((i) + 12)
#define CLIFFLESS_SUMS_32 CLIFFLESS_SIXTEEN(0), CLIFFLESS_SIXTEEN(16)
#define CLIFFLESS_SUMS_64 CLIFFLESS_SUMS_32, CLIFFLESS_SIXTEEN(32), CLIFFLESS_SIXTEEN(48)
#define CLIFFLESS_SUMS_96 CLIFFLESS_SUMS_64, CLIFFLESS_SIXTEEN(64), CLIFFLESS_SIXTEEN(80)
#define CLIFFLESS_NAMES_32                                                                     \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define CLIFFLESS_NAMES_64                                                             \
  CLIFFLESS_NAMES_32                                                                   \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define CLIFFLESS_NAMES_96                                                             \
  CLIFFLESS_NAMES_64                                                                   \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define CLIFFLESS_PRODUCT(shape, type, count, inputs)                                         \
  CLIFFLESS_WARPGROUP_ASM("wgmma.mma_async.sync.aligned." shape ".f32." type "." type         \
                          " {" CLIFFLESS_NAMES_##count "}, " inputs                           \
                                                       ";" : CLIFFLESS_SUMS_##count : "l"(a), \
                          "l"(b), "n"(int{adds}), "n"(int{!a_follows_k}), "n"(int{!b_follows_k}))
#define CLIFFLESS_PRODUCTS(type)                                                 \
  if constexpr (count == 32) {                                                   \
    CLIFFLESS_PRODUCT("m64n64k16", type, 32, "%32, %33, %34, 1, 1, %35, %36");   \
  } else if constexpr (count == 64) {                                            \
    CLIFFLESS_PRODUCT("m64n128k16", type, 64, "%64, %65, %66, 1, 1, %67, %68");  \
  } else {                                                                       \
    CLIFFLESS_PRODUCT("m64n192k16", type, 96, "%96, %97, %98, 1, 1, %99, %100"); \
  }

/// Starts d = a·bᵀ, or d += a·bᵀ, for 64 rows of a and 64, 128 or 192 of b. An operand that
/// follows k is K-major, and otherwise MN-major.
template <bool adds, class T = __half, bool a_follows_k = true, bool b_follows_k = true, int count>
__device__ inline void start_product([[maybe_unused]] float (&d)[count],
                                     [[maybe_unused]] std::uint64_t a,
                                     [[maybe_unused]] std::uint64_t b) {
  // NOLINTBEGIN(bugprone-branch-clone): the check does not read assembly
  if constexpr (std::is_same_v<T, __half>) {
    CLIFFLESS_PRODUCTS("f16")
  } else {
    CLIFFLESS_PRODUCTS("bf16")
  }
  // NOLINTEND(bugprone-branch-clone)
}

/// Before products whose sums the threads have used.
__device__ inline void hand_over_sums() {
  CLIFFLESS_WARPGROUP_ASM("wgmma.fence.sync.aligned;" :: : "memory");
}

__device__ inline void end_group_of_products() {
  CLIFFLESS_WARPGROUP_ASM("wgmma.commit_group.sync.aligned;" :: : "memory");
}

/// Waits for all but the last `running` groups. `d` may then be used, if none of those adds to it.
template <int running, int count>
__device__ inline void wait_for_products([[maybe_unused]] float (&d)[count]) {
  CLIFFLESS_WARPGROUP_ASM("wgmma.wait_group.sync.aligned %0;" ::"n"(running) : "memory");
#pragma unroll
  for (int i = 0; i < count; ++i) {
    CLIFFLESS_WARPGROUP_ASM("" : "+f"(d[i]) : : "memory");  // so that no use moves above the wait
  }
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

#undef CLIFFLESS_PRODUCTS
#undef CLIFFLESS_PRODUCT
#undef CLIFFLESS_NAMES_96
#undef CLIFFLESS_NAMES_64
#undef CLIFFLESS_NAMES_32
#undef CLIFFLESS_SUMS_96
#undef CLIFFLESS_SUMS_64
#undef CLIFFLESS_SUMS_32
#undef CLIFFLESS_SIXTEEN
#undef CLIFFLESS_FOUR
#undef CLIFFLESS_WARPGROUP_ASM

}  // namespace cliffless::cuda::ptx
