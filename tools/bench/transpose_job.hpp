#pragma once

#include "bench/job.hpp"
#include "bench/transpose_case.hpp"

namespace cliffless::bench {

Job job_for(const TransposeCase& transpose);

}  // namespace cliffless::bench
