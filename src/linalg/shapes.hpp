// Chooses the shape of a launch. A configuration is a recipe for one that means the same for any
// problem, so that a profile can name it. No profile can lead to an illegal launch.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "cliffless/plan.hpp"
#include "linalg/plan.hpp"

namespace cliffless::linalg {

struct Configuration {
  enum Digit : std::uint8_t {
    tile,    ///< of groups: untiled, narrow or wide
    share,   ///< a lane gets up to 2^share rows or columns
    warps,   ///< a block has 2^warps
    load,    ///< a group gets 2^load / 8 matrices
    halves,  ///< 1 takes the right-hand sides in two turns
  };
  static constexpr std::array radices = {3, 5, 4, 7, 2};

  std::array<int, radices.size()> digits = {};

  [[nodiscard]] bool is_valid() const;
  auto operator<=>(const Configuration&) const = default;
};

/// By class_of.
using Configurations = std::map<int, Configuration>;

/// The longest sides of the classes. Within one, a warp has the same number of groups.
inline constexpr std::array class_sides = {1,  2,  3,  4,  5,  6,  7,  8,  10, 12,
                                           14, 16, 20, 24, 28, 32, 40, 48, 56, 64};

/// Problems of one class have about the same best configuration.
int class_of(const Problem& x);

/// For a class that has not been measured.
Configuration usual_configuration(const Problem& x);

/// None if the configuration does not apply, or one matrix does not fit.
std::optional<Launch> launch_of(const Problem& x, Configuration configuration,
                                const plan::Card& card);

/// None if the matrices are too large for our kernels.
std::optional<Launch> choose_launch(const Problem& x, const Configurations& measured,
                                    const plan::Card& card);

Plan describe(const std::optional<Launch>& launch, const plan::Card& card);

}  // namespace cliffless::linalg
