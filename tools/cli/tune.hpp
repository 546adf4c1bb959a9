#pragma once

namespace cliffless::dropin {
struct CallStatistics;
}

namespace cliffless::cli {

/// Measures the products of a program that has ended, and reports on standard error.
void tune_for(const dropin::CallStatistics& statistics);

}  // namespace cliffless::cli
