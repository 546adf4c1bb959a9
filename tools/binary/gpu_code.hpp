// Finds the kernels in an executable, a library, an object, an archive, a fatbin or a cubin.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "binary/bytes.hpp"
#include "binary/kernel.hpp"

namespace cliffless::binary {

/// Kernels are sorted by symbol, and equal copies from several source files count once.
struct GpuCode {
  std::vector<Kernel> kernels;
  std::vector<PtxKernel> ptx_kernels;  ///< those for which there is no machine code
  std::set<Architecture> cubins;       ///< all that the file has, chosen or not
  std::set<Architecture> ptx;
  bool has_link_time_ir = false;
  std::int64_t unusable_fatbins = 0;  ///< with code, but none that the chosen GPU can run

  [[nodiscard]] bool exists() const { return !cubins.empty() || !ptx.empty() || has_link_time_ir; }
};

struct ReadOptions {
  /// Only the code that the driver would choose for this GPU, such as 86.
  std::optional<int> gpu = std::nullopt;
  /// Called every few megabytes, so that a mapped file can give back its pages.
  std::function<void()> on_progress = [] {};
};

/// Throws BadFile, saying where the damage is.
GpuCode read_gpu_code(Bytes file, const ReadOptions& options = {});

}  // namespace cliffless::binary
