// What a launched program finds in its environment.
#pragma once

#include <filesystem>

namespace cliffless::launch {

/// A file in the directory from which libcliffless was loaded.
std::filesystem::path beside_library(const char* file);

/// After any libraries that LD_PRELOAD already names.
void preload(const std::filesystem::path& library);

}  // namespace cliffless::launch
