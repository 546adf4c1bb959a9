// Walks a batch in groups of products that one call of a kernel can reach.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/kernels/kernels.hpp"
#include "gemm/problem.hpp"

namespace cliffless::cpu {

/// Enough products to hide the cost of a call, and few enough to stay in the first-level cache
/// together with their copies and the next group. Only a single product may be larger.
inline constexpr std::int64_t group_bytes = 16384;

struct Group {
  std::int64_t count = 0;
  std::array<const void*, 3> data = {};  ///< Matrices::data of a, b and c
};

/// The layouts that all groups share, and as the count the size of the largest.
Job group_layout(const GemmProblem& problem);

/// A group is a run along batch dimension 0. Where such runs are too short to pay for a call, it
/// is a list of addresses instead, which can cross the other dimensions.
class GroupWalker {
 public:
  static constexpr std::int64_t max_listed = 64;

  GroupWalker(const GemmProblem& problem, std::int64_t group_size, std::int64_t begin,
              std::int64_t end);

  /// The count is 0 at the end. A group stays valid until the call after the next.
  Group next();

 private:
  [[nodiscard]] const void* entry(int operand) const;
  void advance(std::int64_t products);

  const Batch& batch_;
  std::array<const Operand*, 3> operands_;
  int element_bytes_;
  bool lists_;
  std::int64_t group_size_;
  std::int64_t remaining_;
  std::array<std::int64_t, max_batch_dims> position_ = {};
  std::array<std::int64_t, 3> offsets_ = {};
  int turn_ = 0;
  const void* addresses_[2][3][max_listed];
};

}  // namespace cliffless::cpu
