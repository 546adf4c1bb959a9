// Descriptions of cards, from their data sheets.
#pragma once

#include <array>

#include "core/card.hpp"

namespace cliffless::plan {

inline constexpr Card t4{75, 40, 64 << 10, 64 << 10, {320e3, 1590, 64, 2}};
inline constexpr Card a100{80, 108, 163 << 10, 164 << 10, {1555e3, 1410, 64, 32}};
inline constexpr Card rtx_3060{86, 28, 99 << 10, 100 << 10, {360e3, 1777, 128, 2}};
inline constexpr Card rtx_4090{89, 128, 99 << 10, 100 << 10, {1008e3, 2520, 128, 2}};
inline constexpr Card h100{90, 132, 227 << 10, 228 << 10, {3352e3, 1980, 128, 64}, true};
inline constexpr Card h20{90, 78, 227 << 10, 228 << 10, {4000e3, 1980, 128, 2}, true};
inline constexpr Card mig_slice{90, 16, 227 << 10, 228 << 10, {419e3, 1980, 128, 64}, true};
inline constexpr Card b200{100, 148, 227 << 10, 228 << 10, {7700e3, 1965, 128, 64}};
inline constexpr Card rtx_5090{120, 170, 99 << 10, 100 << 10, {1792e3, 2410, 128, 2}};

inline constexpr std::array all_cards = {t4,  a100,      rtx_3060, rtx_4090, h100,
                                         h20, mig_slice, b200,     rtx_5090, portable(h100)};

}  // namespace cliffless::plan
