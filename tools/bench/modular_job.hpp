#pragma once

#include "bench/job.hpp"
#include "bench/modular_case.hpp"

namespace cliffless::bench {

Job job_for(const ModularCase& x);

}  // namespace cliffless::bench
