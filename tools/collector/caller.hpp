// Tells the program's own code from that of libraries which its author cannot change.
#pragma once

#include <string_view>

namespace cliffless::collector {

/// The well-known library that made the CUDA call in progress, such as cuBLAS, or nothing. It walks
/// the stack, which takes microseconds.
std::string_view calling_library();

}  // namespace cliffless::collector
