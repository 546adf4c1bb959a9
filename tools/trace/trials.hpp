// What `cliffless run` would gain is measured, once the program has left the GPU.
#pragma once

#include "dropin/call_statistics.hpp"
#include "trace/trace.hpp"

namespace cliffless::trace {

/// Adds a Trial for each kind of cuBLAS call that took a good part of a process's time, and that
/// the drop-in would serve.
void add_trials(Trace& trace, const dropin::CallStatistics& statistics);

}  // namespace cliffless::trace
