// Starts a thread that stays out of the program's way.
#pragma once

#include <pthread.h>

namespace cliffless::cpu {

/// Returns false if the process is short of threads or of memory.
bool start_thread(pthread_t& thread, void* (*run)(void*), void* argument);

}  // namespace cliffless::cpu
