#pragma once

#include <fmt/format.h>

#include <utility>

#include "cliffless/error.hpp"

namespace cliffless {

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

/// For a bad argument: name it and give its value.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(Status::invalid_argument, format, std::forward<Args>(args)...);
}

}  // namespace cliffless
