// Something that makes a program slow, and what to do about it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cliffless::findings {

enum class Id { debug_build, register_spill, local_array, ptx_jit };

/// In the order of Id.
inline constexpr std::array id_names = {"debug-build", "register-spill", "local-array", "ptx-jit"};

inline std::string_view name_of(Id id) { return id_names.at(static_cast<std::size_t>(id)); }

/// All its text is printable. The evidence, the cause and the advice are whole sentences, and
/// findings that share the last two are printed together.
struct Finding {
  Id id;
  std::string kernel;        ///< demangled; empty if it concerns no kernel
  std::string architecture;  ///< such as sm_90a; may be empty
  std::string evidence;
  std::string cause;
  std::string advice;
  /// The evidence for programs. The first ranks findings of one id.
  std::vector<std::pair<std::string, double>> figures = {};

  [[nodiscard]] std::string message() const { return evidence + ' ' + cause + ' ' + advice; }
};

/// By id, and then with the greatest first figure first.
void rank(std::vector<Finding>& findings);

}  // namespace cliffless::findings
