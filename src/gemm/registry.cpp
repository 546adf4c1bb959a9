#include <algorithm>
#include <array>

#include "gemm/algorithm.hpp"

namespace cliffless::plan {

// Each is defined in the algorithm.cpp of the directory that has its name.
#define CLIFFLESS_ALGORITHMS(X) \
  X(cublas)                     \
  X(packed)                     \
  X(split)                      \
  X(direct) X(staged) X(gemv) X(skinny) X(general) X(warpgroup) X(chunked) X(low_rank) X(persistent)

#define CLIFFLESS_DECLARATION(name) extern const Algorithm name##_algorithm;
CLIFFLESS_ALGORITHMS(CLIFFLESS_DECLARATION)

std::span<const Algorithm* const> algorithms() {
#define CLIFFLESS_ADDRESS(name) &name##_algorithm,
  static constexpr std::array all = {CLIFFLESS_ALGORITHMS(CLIFFLESS_ADDRESS)};
  static_assert(all.size() <= max_algorithms);
  return all;
}

int index_of(const Algorithm& algorithm) {
  return static_cast<int>(std::ranges::find(algorithms(), &algorithm) - algorithms().begin());
}

std::optional<int> algorithm_named(std::string_view name) {
  const auto all = algorithms();
  const auto found = std::ranges::find(all, name, &Algorithm::name);
  return found != all.end() ? std::optional(static_cast<int>(found - all.begin())) : std::nullopt;
}

}  // namespace cliffless::plan
