#pragma once

#include <array>

#include "bench/gemm_case.hpp"
#include "bench/peer.hpp"
#include "bench/workbench.hpp"
#include "cliffless/view.hpp"

namespace cliffless::bench {

/// Copies of a case's random operands, in a workbench's memory. Copy 0 is the one that is checked.
class GemmData {
 public:
  GemmData(Workbench& workbench, GemmCase gemm, std::int64_t copies);

  /// a, b and c.
  [[nodiscard]] std::array<View<void>, 3> views(std::int64_t copy) const;
  [[nodiscard]] GemmOperands operands(std::int64_t copy) const;

  /// The memory that holds c.
  [[nodiscard]] cliffless_range output() const;
  /// Gives c its first values again.
  void restore_output() const;
  [[nodiscard]] Verdict check() const;

 private:
  [[nodiscard]] char* start_of(std::int64_t copy) const;
  [[nodiscard]] char* element(std::int64_t copy, std::int64_t index) const;
  [[nodiscard]] char** pointer_array(std::int64_t copy, int operand) const;

  Workbench& workbench_;
  GemmCase gemm_;
  GemmLayout layout_;
};

}  // namespace cliffless::bench
