// Borrows the program's own OpenMP team. Its threads spin for milliseconds after each region, and
// workers of ours would have to take turns with them.
#pragma once

#include "cpu/shares.hpp"

namespace cliffless::cpu {

/// Runs nothing and returns false, unless this is the main thread, and its OpenMP threads are
/// already there. `own_workers` is how many threads of the process are this thread's workers.
bool run_on_openmp_team(Shares& shares, int own_workers);

}  // namespace cliffless::cpu
