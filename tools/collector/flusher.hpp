// Gets the records out of the process, however it ends.
#pragma once

namespace cliffless::collector {

/// Flushes twenty times a second, at exit, and before a signal that the program does not handle
/// ends it. Only SIGKILL and _exit lose the last moments.
void start_flusher();

}  // namespace cliffless::collector
