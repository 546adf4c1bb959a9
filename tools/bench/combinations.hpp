#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace cliffless::bench {

inline constexpr std::size_t max_cases = 100'000;

/// Replaces each case by one for every value. No values leave the cases as they are.
template <class Case, class T>
void vary(std::vector<Case>& cases, T Case::* parameter, const std::vector<T>& values) {
  if (values.empty()) return;
  if (cases.size() * values.size() > max_cases) {
    throw std::invalid_argument("the lists make more than " + std::to_string(max_cases) + " cases");
  }
  std::vector<Case> varied;
  for (Case one : cases) {
    for (const T& value : values) {
      one.*parameter = value;
      varied.push_back(one);
    }
  }
  cases = std::move(varied);
}

}  // namespace cliffless::bench
