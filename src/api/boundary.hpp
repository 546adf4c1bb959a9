// Crossing the C ABI: exceptions become statuses, and size-tagged structs become today's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "cliffless/fuse.h"
#include "cliffless/linalg.h"
#include "cliffless/measure.h"
#include "cliffless/tune.h"
#include "support/fail.hpp"

namespace cliffless::api {

/// Call it in a catch block. Keeps the message for cliffless_last_error().
cliffless_status status_of_current_exception() noexcept;

template <class Body>
cliffless_status guarded(const Body& body) noexcept {
  try {
    body();
    return CLIFFLESS_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse("{} is null", name);
  return *pointer;
}

/// The size that each struct had when first released. These never change.
template <class Struct>
inline constexpr std::size_t first_size = 0;
template <>
inline constexpr std::size_t first_size<cliffless_context_options> = 80;
template <>
inline constexpr std::size_t first_size<cliffless_gemm_options> = 72;
template <>
inline constexpr std::size_t first_size<cliffless_plan> = 536;
template <>
inline constexpr std::size_t first_size<cliffless_transpose_options> = 80;
template <>
inline constexpr std::size_t first_size<cliffless_powmod_options> = 24;
template <>
inline constexpr std::size_t first_size<cliffless_mulmod_options> = 16;
template <>
inline constexpr std::size_t first_size<cliffless_invmod_options> = 16;
template <>
inline constexpr std::size_t first_size<cliffless_prodmod_options> = 40;
template <>
inline constexpr std::size_t first_size<cliffless_linalg_options> = 48;
template <>
inline constexpr std::size_t first_size<cliffless_program_call> = 88;
template <>
inline constexpr std::size_t first_size<cliffless_work> = 88;
template <>
inline constexpr std::size_t first_size<cliffless_timing> = 32;
template <>
inline constexpr std::size_t first_size<cliffless_device_info> = 304;
template <>
inline constexpr std::size_t first_size<cliffless_ceilings> = 72;
template <>
inline constexpr std::size_t first_size<cliffless_transfers> = 40;
template <>
inline constexpr std::size_t first_size<cliffless_profile_info> = 3920;
template <>
inline constexpr std::size_t first_size<cliffless_tune_options> = 56;

template <class Struct>
void check_size(const Struct& given, std::string_view name) {
  static_assert(first_size<Struct> > 0 && first_size<Struct> <= sizeof(Struct));
  constexpr std::size_t implausible = 4096;
  if (given.size < first_size<Struct> || given.size > implausible) {
    refuse("{}.size is {}: set it to the struct's size, {}", name, given.size, sizeof(Struct));
  }
}

/// An older caller's struct is completed from `defaults`. A newer one's is accepted if the fields
/// that this release does not know are zero, which is every appended field's default.
template <class Struct>
Struct read_sized(const Struct* given, Struct defaults, std::string_view name) {
  if (given == nullptr) return defaults;
  check_size(*given, name);
  const std::string_view bytes(reinterpret_cast<const char*>(given), given->size);
  if (bytes.find_first_not_of('\0', sizeof(Struct)) != std::string_view::npos) {
    refuse("{}.size is {}, and it sets a field that release {} does not have", name, given->size,
           cliffless_version());
  }
  std::memcpy(&defaults, given, std::min(given->size, sizeof(Struct)));
  return defaults;
}

/// Writes as much of `value` as the caller's struct holds. Its size then says how much that was.
template <class Struct>
void write_sized(Struct* out, Struct value, std::string_view name) {
  check_size(required(out, name), name);
  value.size = std::min(out->size, sizeof(Struct));
  std::memcpy(out, &value, value.size);
}

}  // namespace cliffless::api
