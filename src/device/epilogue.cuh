// How every GEMM kernel turns a finished sum into an element of c.
#pragma once

#include "device/element.cuh"

namespace cliffless::cuda {

/// c = alpha·sum + beta·c, computed in the accumulator's type and rounded to T once.
///
/// alpha and beta may be in device memory, so make one only after wait_for_earlier_kernels(). A
/// coefficient that is not used is not loaded.
template <class T>
class Epilogue {
 public:
  using Scalar = Accumulator<T>;

  /// From any kernel arguments that have an `alpha` and a `beta`.
  template <class Arguments>
  __device__ explicit Epilogue(const Arguments& args)
      : alpha_(args.alpha.template read<Scalar>()), beta_(args.beta.template read<Scalar>()) {}

  /// For the partial sums of split-K, which get their epilogue when they are added up.
  __device__ static Epilogue identity() { return {1, 0}; }

  /// After a main loop, so that beta need not hold a register during it.
  template <class Arguments>
  __device__ void reload_beta(const Arguments& args) {
    beta_ = Epilogue(args).beta_;
  }

  // As in BLAS, operands whose coefficient is 0 must not be read: they may hold NaNs.
  __device__ bool skips_product() const { return alpha_ == 0; }
  __device__ bool overwrites_c() const { return beta_ == 0; }

  /// Where c is overwritten, `old` is 0.
  __device__ T operator()(Scalar sum, T old) const { return output(add_c(scale(sum), old)); }

  /// The result where the product is skipped.
  __device__ T without_product(T old) const { return output(beta_ * static_cast<Scalar>(old)); }

  // The three steps, for kernels that put other work between them. The first may be left out
  // unless scales(), and the second if overwrites_c(). Every result passes through the last.
  __device__ bool scales() const { return alpha_ != 1; }
  __device__ Scalar scale(Scalar sum) const { return alpha_ * sum; }
  __device__ Scalar add_c(Scalar scaled, T old) const {
    return fma(beta_, static_cast<Scalar>(old), scaled);
  }
  __device__ T output(Scalar value) const { return static_cast<T>(value); }

  // The same for two neighbouring 16-bit floats, which one instruction rounds and packs.
  __device__ float2 scale(float2 sums) const { return {scale(sums.x), scale(sums.y)}; }
  __device__ float2 add_c(float2 scaled, const Pair<T>& old) const {
    return {add_c(scaled.x, old.x), add_c(scaled.y, old.y)};
  }
  __device__ Pair<T> output(float2 values) const { return round_pair<T>(values); }

  /// Tests beta once for a whole loop: calls `loop` with a function `finish(scaled, old)` that
  /// takes the last two steps. `old` is a reference into c, and is loaded only if it counts.
  template <class Loop>
  __device__ void unswitch(const Loop& loop) const {
    if (beta_ == 0) {
      loop([*this](auto scaled, const auto& /*old*/) { return output(scaled); });
    } else {
      loop([*this](auto scaled, const auto& old) { return output(add_c(scaled, old)); });
    }
  }

 private:
  __device__ Epilogue(Scalar alpha, Scalar beta) : alpha_(alpha), beta_(beta) {}

  Scalar alpha_, beta_;
};

}  // namespace cliffless::cuda
