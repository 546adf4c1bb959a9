// Which profile a context chooses its kernels by. tune.h has the function that makes one.
#pragma once

#include "cliffless/context.hpp"
#include "cliffless/tune.h"

namespace cliffless {

using ProfileInfo = cliffless_profile_info;

inline ProfileInfo describe_profile(const Context& context) {
  ProfileInfo info{};
  info.size = sizeof info;
  detail::throw_if_failed(cliffless_describe_profile(context.raw(), &info));
  return info;
}

}  // namespace cliffless
