// Tensor-core products of a warp: d (16×8) += a (16×depth) · b (depth×8).
//
// Lane 4g + t holds rows g and g + 8 of a and column g of b, each at its own quarter t of the
// depth, and the elements of d in rows g and g + 8 and columns 2t and 2t + 1.
// Where the architecture lacks an instruction, its wrapper traps; the planner never asks for it.
#pragma once

#include <cuda_runtime.h>

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "core/complex.hpp"
#include "device/ptx/address.cuh"

namespace cliffless::cuda::ptx {

#if __CUDA_ARCH__ >= 800
inline constexpr bool has_f64_mma = true;
#else
inline constexpr bool has_f64_mma = false;
#endif

/// This lane's g and t.
__device__ inline int lane_group() { return static_cast<int>(threadIdx.x % 32 / 4); }
__device__ inline int lane_member() { return static_cast<int>(threadIdx.x % 4); }

/// Depth 8: each operand register packs two 16-bit floats.
__device__ inline void mma_f16(float& d00, float& d01, float& d10, float& d11, std::uint32_t a0,
                               std::uint32_t a1, std::uint32_t b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(d00), "+f"(d01), "+f"(d10), "+f"(d11)
      : "r"(a0), "r"(a1), "r"(b));
}

#if __CUDA_ARCH__ >= 800
__device__ inline void mma_bf16(float& d00, float& d01, float& d10, float& d11, std::uint32_t a0,
                                std::uint32_t a1, std::uint32_t b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(d00), "+f"(d01), "+f"(d10), "+f"(d11)
      : "r"(a0), "r"(a1), "r"(b));
}
#else
__device__ inline void mma_bf16(float&, float&, float&, float&, std::uint32_t, std::uint32_t,
                                std::uint32_t) {
  __trap();
}
#endif

/// Depth 4.
#if __CUDA_ARCH__ >= 900
__device__ inline void mma_f64(double& d00, double& d01, double& d10, double& d11, double a0,
                               double a1, double b) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+d"(d00), "+d"(d01), "+d"(d10), "+d"(d11)
      : "d"(a0), "d"(a1), "d"(b));
}
#elif __CUDA_ARCH__ >= 800
__device__ inline void mma_f64(double& d00, double& d01, double& d10, double& d11, double a0,
                               double a1, double b) {
  const auto eight_rows = [b](double& d0, double& d1, double a) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(d0), "+d"(d1)
        : "d"(a), "d"(b));
  };
  eight_rows(d00, d01, a0);
  eight_rows(d10, d11, a1);
}
#else
__device__ inline void mma_f64(double&, double&, double&, double&, double, double, double) {
  __trap();
}
#endif

/// The same for complex numbers, as four real products.
__device__ inline void mma_f64(Complex<double>& d00, Complex<double>& d01, Complex<double>& d10,
                               Complex<double>& d11, Complex<double> a0, Complex<double> a1,
                               Complex<double> b) {
  mma_f64(d00.re, d01.re, d10.re, d11.re, a0.re, a1.re, b.re);
  mma_f64(d00.im, d01.im, d10.im, d11.im, a0.re, a1.re, b.im);
  mma_f64(d00.re, d01.re, d10.re, d11.re, a0.im, a1.im, negated_if(true, b.im));
  mma_f64(d00.im, d01.im, d10.im, d11.im, a0.im, a1.im, b.re);
}

/// For only 8 complex rows: the real MMA's upper rows take their real parts, and its lower rows
/// their imaginary parts.
__device__ inline void mma_f64(Complex<double>& d0, Complex<double>& d1, Complex<double> a,
                               Complex<double> b) {
  mma_f64(d0.re, d1.re, d0.im, d1.im, a.re, a.im, b.re);
  mma_f64(d0.re, d1.re, d0.im, d1.im, negated_if(true, a.im), a.re, b.im);
}

/// Depth 32: each operand register packs four bytes. a's are rows g and g + 8 of the depth's first
/// half, and then of its second.
__device__ inline void mma_u8(std::uint32_t (&d)[4], const std::uint32_t (&a)[4],
                              const std::uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
  for (int quarter = 0; quarter < 4; ++quarter) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(d[quarter % 2 * 2]), "+r"(d[quarter % 2 * 2 + 1])
        : "r"(a[quarter]), "r"(b[quarter / 2]));
  }
#endif
}

template <class T>
__device__ inline void mma_m16n8k8(float& c0, float& c1, float& c2, float& c3, std::uint32_t a0,
                                   std::uint32_t a1, std::uint32_t b) {
  if constexpr (std::is_same_v<T, __half>) {
    mma_f16(c0, c1, c2, c3, a0, a1, b);
  } else {
    mma_bf16(c0, c1, c2, c3, a0, a1, b);
  }
}

/// Depth 16: a's registers are rows g and g + 8 of the depth's first half, and then of its second.
template <class T>
__device__ inline void mma_m16n8k16(float& d00, float& d01, float& d10, float& d11,
                                    const std::uint32_t (&a)[4], std::uint32_t b0,
                                    std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
#define CLIFFLESS_MMA_K16(types)                                   \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." types               \
      ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(d00), "+f"(d01), "+f"(d10), "+f"(d11)                 \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (std::is_same_v<T, __half>) {
    CLIFFLESS_MMA_K16("f16.f16");
  } else {
    CLIFFLESS_MMA_K16("bf16.bf16");
  }
#undef CLIFFLESS_MMA_K16
#else
  mma_m16n8k8<T>(d00, d01, d10, d11, a[0], a[1], b0);
  mma_m16n8k8<T>(d00, d01, d10, d11, a[2], a[3], b1);
#endif
}

/// A lane's fragments of `count` blocks of 8×8 16-bit floats, as the instructions above take them.
template <int count>
struct Blocks {
  std::uint32_t words[count];
};

/// `ldmatrix`: lanes 8i to 8i + 7 give the addresses of block i's rows in memory.
template <int count, bool transposed>
__device__ inline Blocks<count> load_blocks(SharedAddress line) {
  static_assert(count == 2 || count == 4);
  Blocks<count> blocks;
  auto& words = blocks.words;
  // NOLINTBEGIN(bugprone-branch-clone): the check does not read assembly
  if constexpr (count == 2 && transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(words[0]), "=r"(words[1])
                 : "r"(line)
                 : "memory");
  } else if constexpr (count == 2) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(words[0]), "=r"(words[1])
                 : "r"(line)
                 : "memory");
  } else if constexpr (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(line)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(line)
                 : "memory");
  }
  // NOLINTEND(bugprone-branch-clone)
  return blocks;
}

}  // namespace cliffless::cuda::ptx
