// Quantities as people read them. Prefixes are decimal.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <string>
#include <string_view>

namespace cliffless::report {

inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// At least three digits, and no exponent.
inline std::string format_number(double value) {
  const int decimals = (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0);
  return fmt::format("{:.{}f}", value, decimals);
}

inline std::string format_seconds(double seconds) {
  if (seconds < 999.5e-9) return format_number(seconds * 1e9) + " ns";
  if (seconds < 999.5e-6) return format_number(seconds * 1e6) + " µs";
  if (seconds < 999.5e-3) return format_number(seconds * 1e3) + " ms";
  return format_number(seconds) + " s";
}

inline std::string format_bytes(double bytes) {
  constexpr std::array units = {"kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  bytes /= 1e3;
  while (bytes >= 999.5 && unit + 1 < units.size()) {
    bytes /= 1e3;
    ++unit;
  }
  return format_number(bytes) + ' ' + units[unit];
}

inline std::string format_percent(double fraction) {
  return fmt::format("{:.0f}%", 100 * fraction);
}

inline std::string format_speedup(double ratio) { return format_number(ratio) + "x"; }

inline std::string format_efficiency(double ratio) { return fmt::format("{:.2f}", ratio); }

inline std::string format_error(double error) { return fmt::format("{:.1e}", error); }

inline std::string format_bandwidth(double bytes_per_second) {
  return format_number(bytes_per_second / 1e9) + " GB/s";
}

inline std::string format_rate(double operations_per_second) {
  return format_number(operations_per_second / 1e9) + " GFLOP/s";
}

inline std::string format_item_rate(double items_per_second) {
  if (items_per_second < 999.5) return format_number(items_per_second) + " /s";
  if (items_per_second < 999.5e3) return format_number(items_per_second / 1e3) + " k/s";
  return format_number(items_per_second / 1e6) + " M/s";
}

}  // namespace cliffless::report
