// What the device did, and what held up the host, from CUPTI's activity records.
#pragma once

namespace cliffless::collector {

void start_activity();

/// Possible only between the driver's start and the first context's.
void start_page_faults();

/// Moves the finished records to the log. The last flush also gives up on the unfinished.
void flush_activity(bool is_last);

}  // namespace cliffless::collector
