#pragma once

#include <compare>
#include <string>

namespace cliffless::binary {

/// What code was compiled for. A GPU is a plain number, such as 90.
struct Architecture {
  /// In the order in which the driver prefers them.
  enum class Features {
    portable,
    family,    ///< sm_100f
    specific,  ///< sm_90a
  };

  int sm = 0;
  Features features = Features::portable;

  auto operator<=>(const Architecture&) const = default;

  [[nodiscard]] std::string name() const {
    const std::string plain = "sm_" + std::to_string(sm);
    if (features == Features::family) return plain + 'f';
    return features == Features::specific ? plain + 'a' : plain;
  }

  [[nodiscard]] bool cubin_runs_on(int gpu) const {
    return features == Features::specific ? gpu == sm : gpu / 10 == sm / 10 && gpu >= sm;
  }

  [[nodiscard]] bool ptx_runs_on(int gpu) const {
    return features == Features::portable ? gpu >= sm : cubin_runs_on(gpu);
  }
};

}  // namespace cliffless::binary
