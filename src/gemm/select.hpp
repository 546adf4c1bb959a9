// Chooses who serves a product on a GPU.
#pragma once

#include <cstddef>
#include <memory>

#include "cliffless/gemm.hpp"
#include "gemm/cublas/calls.hpp"
#include "gemm/direct/plan.hpp"
#include "gemm/gemv/plan.hpp"
#include "gemm/general/plan.hpp"
#include "gemm/packed/plan.hpp"
#include "gemm/skinny/plan.hpp"
#include "gemm/split/plan.hpp"
#include "gemm/staged/plan.hpp"

namespace cliffless::plan {

/// Up to this side the staged kernel has no rival but the direct one.
inline constexpr std::int64_t tiny_side = 32;

/// Up to this side a product needs no scratch memory, and never goes to cuBLAS.
inline constexpr std::int64_t small_side = 64;

enum class Kernel { staged, direct, gemv, skinny, split, cublas, packed, general };

struct GemmPlan {
  Kernel kernel = Kernel::general;
  const char* reason = "";
  double microseconds = 0;                       ///< see time_model.hpp; 0 where a rule chose it
  std::shared_ptr<const StagedPlan> staged{};    ///< for Kernel::staged
  std::shared_ptr<const SkinnyPlan> skinny{};    ///< for Kernel::skinny
  std::shared_ptr<const GeneralPlan> general{};  ///< for Kernel::general
  DirectPlan direct{};                           ///< for Kernel::direct
  GemvPlan gemv{};                               ///< for Kernel::gemv
  SplitPlan split{};                             ///< for Kernel::split; else it may say why not
  CublasCalls cublas{};                          ///< for Kernel::cublas
  PackingPlan packing{};                         ///< for Kernel::packed
};

/// What a context offers besides its device.
struct Resources {
  std::size_t scratch_bytes;
  bool (*has_cublas)();                 ///< asked only if the answer matters, since it loads cuBLAS
  std::size_t large_scratch_bytes = 0;  ///< for the plans whose need grows with the operands
};

GemmPlan plan_gemm(const GemmProblem& problem, const Card& card, const Resources& resources);

Plan describe(const GemmPlan& plan);

}  // namespace cliffless::plan
