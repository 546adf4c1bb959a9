// Reads what `cliffless run` prints.
#pragma once

#include <gtest/gtest.h>

#include <regex>
#include <sstream>
#include <string>

inline testing::AssertionResult has_line(const std::string& report, const std::string& pattern) {
  std::istringstream lines(report);
  const std::regex wanted(pattern);
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_search(line, wanted)) return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no line matches " << pattern << " in\n"
                                     << report.substr(0, 8000);
}

inline int served_calls(const std::string& report) {
  const std::string start = "cliffless: served ";
  const std::size_t found = report.find(start);
  return found == std::string::npos ? 0 : std::stoi(report.substr(found + start.size(), 20));
}
