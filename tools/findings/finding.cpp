#include "findings/finding.hpp"

#include <algorithm>

namespace cliffless::findings {

void rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    const double figure = finding.figures.empty() ? 0 : finding.figures.front().second;
    return std::pair(finding.id, -figure);
  });
}

}  // namespace cliffless::findings
