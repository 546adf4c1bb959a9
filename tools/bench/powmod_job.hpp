#pragma once

#include "bench/job.hpp"
#include "bench/powmod_case.hpp"

namespace cliffless::bench {

Job job_for(const PowmodCase& powmod);

}  // namespace cliffless::bench
