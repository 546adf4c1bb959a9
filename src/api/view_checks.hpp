// Checks on views that every operation shares. Each throws with the view's name and the value.
#pragma once

#include <cstdint>
#include <string_view>

#include "cliffless/cliffless.h"

namespace cliffless::api {

/// Bounds element counts and offsets, so that no byte offset can overflow later.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 56;

/// Type, flags, sizes and strides are in range. Says nothing about `data`.
void check_shape(const cliffless_view& view, std::string_view name);

// The rest take views that passed check_shape.

/// The bytes that every element must be aligned to.
int least_alignment(const cliffless_view& view);

bool is_empty(const cliffless_view& view);

/// `data` is not null, and is aligned for what it points to.
void check_data(const cliffless_view& view, std::string_view name);

/// No two elements of the output share an address.
void check_distinct(const cliffless_view& output, std::string_view name);

/// Refuses the overlaps that are certain. Views that only interleave, as blocks of one larger
/// matrix do, pass.
void check_apart(const cliffless_view& input, std::string_view input_name,
                 const cliffless_view& output, std::string_view output_name);

/// Whether the spans do not meet, or the views can be shown to interleave without touching.
bool are_surely_apart(const cliffless_view& input, const cliffless_view& output);

/// Refuses views that are not surely apart.
void check_surely_apart(const cliffless_view& input, std::string_view input_name,
                        const cliffless_view& output, std::string_view output_name);

}  // namespace cliffless::api
