// From the flags of `cliffless bench` to its jobs.
#pragma once

#include <vector>

#include "bench/job.hpp"
#include "cli/commands.hpp"

namespace cliffless::cli {

/// `bytes` is the size of a case that does not say. With no operation, the headline cases.
std::vector<bench::Job> jobs_for(const BenchFlags& flags, double bytes);

}  // namespace cliffless::cli
