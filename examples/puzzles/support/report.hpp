// Tables and phrases, made from timings.
#pragma once

#include <algorithm>
#include <cliffless/measure.hpp>
#include <cstdio>
#include <string>
#include <vector>

/// One number, as printf would print it.
inline std::string text(const char* format, double number) {
  std::string result(std::snprintf(nullptr, 0, format, number), ' ');
  std::snprintf(result.data(), result.size() + 1, format, number);
  return result;
}

/// A figure that comes from a timing, with a ~ in front if that was noisy.
inline std::string figure(const cliffless::Timing& timing, const char* format, double number) {
  return std::string(timing.noisy ? "~" : "").append(text(format, number));
}

inline std::string microseconds(const cliffless::Timing& timing) {
  return figure(timing, "%.1f", timing.seconds * 1e6);
}

/// Billions a second, of the `amount` of bytes or operations that one call gets through.
inline std::string giga_rate(const cliffless::Timing& timing, double amount) {
  return figure(timing, "%.0f", amount / timing.seconds * 1e-9);
}

inline std::string verdict(double seconds, double other_seconds) {
  constexpr double noticeable = 1.05;
  if (other_seconds > noticeable * seconds)
    return text("%.2f times as fast as", other_seconds / seconds);
  if (seconds > noticeable * other_seconds)
    return text("%.2f times as slow as", seconds / other_seconds);
  return text("within %.0f%% of", 100 * (noticeable - 1));
}

inline void compare(const std::string& subject, double seconds, const char* other,
                    double other_seconds) {
  std::printf("%s is %s %s.\n", subject.c_str(), verdict(seconds, other_seconds).c_str(), other);
}

using Row = std::vector<std::string>;
using Table = std::vector<Row>;  // the first row is the head, and no other is longer

inline void print(const std::string& title, const Table& table) {
  std::vector<int> widths(table.front().size());
  for (const Row& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
  }
  std::printf("\n%s\n", title.c_str());
  for (const Row& row : table) {
    std::printf("  %-*s", widths[0], row[0].c_str());
    for (std::size_t i = 1; i < row.size(); ++i) std::printf("  %*s", widths[i], row[i].c_str());
    std::puts("");
  }
}
