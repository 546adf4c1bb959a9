// The result of `cliffless inspect`, for a terminal and as JSON. docs/inspect.md describes both.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binary/gpu_code.hpp"
#include "findings/finding.hpp"
#include "findings/multiprocessor.hpp"

namespace cliffless::report {

struct Inspection {
  std::string command;
  std::string file;
  std::optional<int> gpu;
  std::int64_t dynamic_shared_bytes = 0;
  binary::GpuCode code = {};
  std::vector<findings::Finding> findings = {};

  /// Where the kernel's occupancy is reckoned: code for sm_80 also runs on a smaller sm_86.
  [[nodiscard]] std::optional<findings::Multiprocessor> host_of(
      const binary::Kernel& kernel) const {
    return findings::multiprocessor_of(gpu.value_or(kernel.architecture.sm));
  }
};

/// Long lists are summed up, unless `lists_all`.
std::string inspection_text(const Inspection& inspection, bool lists_all);
std::string inspection_json(const Inspection& inspection);

}  // namespace cliffless::report
