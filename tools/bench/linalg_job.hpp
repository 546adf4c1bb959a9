#pragma once

#include "bench/job.hpp"
#include "bench/linalg_case.hpp"

namespace cliffless::bench {

Job job_for(const LinalgCase& x);

}  // namespace cliffless::bench
