// What the kernel and the loader know about this process.
#pragma once

#include <sys/types.h>

#include <vector>

namespace cliffless::cpu {

std::vector<pid_t> threads_of_process();

/// Also if the fork came before this library was loaded.
bool is_forked_process();

/// Whether any loaded object needs an OpenMP runtime, but for this library and OpenBLAS.
bool program_links_openmp();

}  // namespace cliffless::cpu
