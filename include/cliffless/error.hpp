#pragma once

#include <stdexcept>
#include <string>

#include "cliffless/cliffless.h"

namespace cliffless {

/// The values of cliffless_status, which says what each means.
enum class Status {
  invalid_argument = CLIFFLESS_INVALID_ARGUMENT,
  no_device = CLIFFLESS_NO_DEVICE,
  out_of_memory = CLIFFLESS_OUT_OF_MEMORY,
  device_error = CLIFFLESS_DEVICE_ERROR,
  wrong_result = CLIFFLESS_WRONG_RESULT,
  internal_error = CLIFFLESS_INTERNAL_ERROR,
};

/// What the library throws. what() names the cause.
class CLIFFLESS_API Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

namespace detail {

inline void throw_if_failed(cliffless_status status) {
  if (status != CLIFFLESS_OK) throw Error(static_cast<Status>(status), cliffless_last_error());
}

}  // namespace detail
}  // namespace cliffless
