#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "cliffless/error.hpp"

namespace cliffless::test {

/// Whether `call` throws an Error with that status, and with `text` in its message.
inline testing::AssertionResult fails(Status status, std::string_view text,
                                      const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.status() == status && message.find(text) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "expected status " << static_cast<int>(status) << " and \"" << text
           << "\", got status " << static_cast<int>(error.status()) << ": " << message;
  }
  return testing::AssertionFailure() << "expected \"" << text << "\", but nothing was thrown";
}

inline testing::AssertionResult is_refused(std::string_view text,
                                           const std::function<void()>& call) {
  return fails(Status::invalid_argument, text, call);
}

}  // namespace cliffless::test
