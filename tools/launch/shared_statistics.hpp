// The launcher's end of the drop-in's call statistics.
#pragma once

#include "dropin/call_statistics.hpp"

namespace cliffless::launch {

/// Makes one that lasts as long as this process, and names it in the environment.
const dropin::CallStatistics& share_statistics(dropin::Purpose purpose);

}  // namespace cliffless::launch
