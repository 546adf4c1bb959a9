#pragma once

#include "bench/gemm_case.hpp"
#include "bench/job.hpp"

namespace cliffless::bench {

/// Checks and times our product and the peer's, on the same data.
Job job_for(const GemmCase& gemm);

}  // namespace cliffless::bench
