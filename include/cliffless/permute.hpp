// Any permutation of the axes of an array.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "cliffless/context.hpp"
#include "cliffless/permute.h"
#include "cliffless/plan.hpp"

namespace cliffless {

/// An array in memory that the caller owns. T is the element type, of 1 to 16 bytes: const for one
/// that is only read, or void where the type no longer matters.
template <class T>
class Tensor {
 public:
  /// Adopts a tensor of the C ABI.
  explicit Tensor(const cliffless_tensor& raw) : raw_(raw) {}

  /// Converts as pointers do: to const, and to void.
  template <class U>
    requires std::is_convertible_v<U*, T*>
  Tensor(const Tensor<U>& other) : raw_(other.raw()) {}

  [[nodiscard]] const cliffless_tensor& raw() const { return raw_; }

 private:
  cliffless_tensor raw_;
};

/// Strides count elements. By default the tensor is dense, and its last axis is contiguous.
template <class T>
  requires std::is_trivially_copyable_v<T>
Tensor<T> tensor(T* data, const std::vector<std::int64_t>& extents,
                 const std::vector<std::int64_t>& strides = {}) {
  if (!strides.empty() && strides.size() != extents.size())
    throw Error(Status::invalid_argument, "a tensor needs a stride for each extent, or none");
  // The operation refuses too many axes, and sizes that overflow here.
  cliffless_tensor raw{data, sizeof(T), static_cast<std::int32_t>(extents.size()), {}, {}};
  std::uint64_t dense = 1;
  for (int axis = std::min<int>(raw.rank, CLIFFLESS_MAX_RANK) - 1; axis >= 0; --axis) {
    raw.extents[axis] = extents[axis];
    raw.strides[axis] = strides.empty() ? static_cast<std::int64_t>(dense) : strides[axis];
    dense *= static_cast<std::uint64_t>(extents[axis]);
  }
  return Tensor<T>(raw);
}

namespace detail {

inline const std::int32_t* raw(const std::vector<std::int32_t>& axes, const cliffless_tensor& in) {
  if (std::ssize(axes) == in.rank) return axes.data();
  throw Error(Status::invalid_argument, "axes has " + std::to_string(axes.size()) +
                                            ", but in.rank is " + std::to_string(in.rank));
}

}  // namespace detail

/// Axis i of `out` is axis axes[i] of `in`, as in numpy.transpose. Elements move bit for bit. The
/// spans of the two may not meet.
inline void permute(const Context& context, const Tensor<const void>& in,
                    const std::vector<std::int32_t>& axes, const Tensor<void>& out) {
  detail::throw_if_failed(
      cliffless_permute(context.raw(), &in.raw(), detail::raw(axes, in.raw()), &out.raw()));
}

/// How permute would serve these arguments. Runs nothing and reads no element.
inline Plan plan_permute(const Context& context, const Tensor<const void>& in,
                         const std::vector<std::int32_t>& axes, const Tensor<void>& out) {
  return detail::plan_by(cliffless_plan_permute, context.raw(), &in.raw(),
                         detail::raw(axes, in.raw()), &out.raw());
}

}  // namespace cliffless
