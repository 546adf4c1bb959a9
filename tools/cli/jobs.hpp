// From the flags of `cliffless bench` to its jobs.
#pragma once

#include <vector>

#include "bench/job.hpp"
#include "cli/commands.hpp"

namespace cliffless::cli {

/// With no operation and no file of shapes, the headline cases.
std::vector<bench::Job> jobs_for(const BenchFlags& flags, const DeviceInfo& device);

}  // namespace cliffless::cli
