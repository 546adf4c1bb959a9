// Instructions that only Hopper has. Elsewhere their wrappers do nothing, and the planner never
// asks for them.
#pragma once

#if __CUDA_ARCH__ >= 900
#define CLIFFLESS_HOPPER_ASM(...) asm volatile(__VA_ARGS__)
#else
#define CLIFFLESS_HOPPER_ASM(...)
#endif
