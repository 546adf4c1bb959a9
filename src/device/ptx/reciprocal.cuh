// The special function unit's reciprocals, which take a subnormal for zero.
#pragma once

namespace cliffless::cuda::ptx {

/// Good to 23 bits.
__device__ inline float approximate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Good to 20 bits.
__device__ inline double approximate_reciprocal(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

__device__ inline float approximate_reciprocal_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline double approximate_reciprocal_root(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

}  // namespace cliffless::cuda::ptx
