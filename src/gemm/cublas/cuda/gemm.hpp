// A whole product, in as many calls as cuBLAS needs for it.
#pragma once

#include <cstddef>

#include "core/cuda/context_state.hpp"
#include "gemm/cublas/calls.hpp"

namespace cliffless::cuda {

/// Loads cuBLAS, the first time.
bool has_cublas();

class CublasGemm {
 public:
  /// It takes at most `most_scratch_bytes`, on which the choice of kernels and so the bits depend.
  CublasGemm(ContextState& state, std::size_t most_scratch_bytes, cudaStream_t stream)
      : state_(state), most_scratch_bytes_(most_scratch_bytes), stream_(stream) {}

  /// Mostly none. It looks at the operands' alignment, but not at their addresses.
  [[nodiscard]] std::size_t scratch_bytes(const GemmProblem& problem,
                                          const plan::CublasCalls& calls) const;

  /// `scratch` has at least scratch_bytes().
  void run(const GemmProblem& problem, const plan::CublasCalls& calls, char* scratch) const;

 private:
  ContextState& state_;
  std::size_t most_scratch_bytes_;
  cudaStream_t stream_;
};

}  // namespace cliffless::cuda
