#pragma once

#include <concepts>

#include "cliffless/cliffless.h"
#include "cliffless/error.hpp"
#include "cliffless/types.hpp"

namespace cliffless {

/// A number given now, or by on_device() when the operation runs.
class Scalar {
 public:
  constexpr Scalar(double value) : raw_{value, 0, nullptr, 0} {}
  constexpr explicit Scalar(const cliffless_scalar& raw) : raw_(raw) {}

  [[nodiscard]] constexpr const cliffless_scalar& raw() const { return raw_; }

 private:
  cliffless_scalar raw_;
};

/// A scalar in the context's memory: a double for f64 operands, a float for the others.
template <std::floating_point T>
Scalar on_device(const T* pointer) {
  if (pointer == nullptr) throw Error(Status::invalid_argument, "on_device: pointer is null");
  return Scalar(cliffless_scalar{0, 0, pointer, static_cast<int>(type_of<T>)});
}

}  // namespace cliffless
