#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cliffless/context.hpp"
#include "numbers/powmod_item.hpp"

namespace cliffless::numbers {

/// The indices of items that are about as wide as each other, so that few pay for a wide one.
std::vector<std::vector<std::size_t>> group_by_width(std::span<const PowmodItem> items);

/// Each item's result, up to the first whose exponent is negative and whose base has no inverse.
std::vector<Limbs> powers_of(const Context& context, std::span<const PowmodItem> items);

}  // namespace cliffless::numbers
