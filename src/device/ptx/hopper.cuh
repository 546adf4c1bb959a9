// Instructions that only Hopper has. Elsewhere their wrappers do nothing, and the planner never
// asks for them.
#pragma once

#if __CUDA_ARCH__ >= 900
#define CLIFFLESS_HOPPER_ASM(...) asm volatile(__VA_ARGS__)
#else
#define CLIFFLESS_HOPPER_ASM(...)
#endif

namespace cliffless::cuda::ptx {

/// Or newer.
#if __CUDA_ARCH__ >= 900
inline constexpr bool is_hopper = true;
#else
inline constexpr bool is_hopper = false;
#endif

}  // namespace cliffless::cuda::ptx
