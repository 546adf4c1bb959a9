#pragma once

#include <string>

namespace cliffless::launch {

/// A file that launched programs can open, and that lasts as long as this process. It is on no
/// disk, and the programs inherit no descriptor.
struct MemoryFile {
  int descriptor;
  std::string path;
};

/// Makes an empty one, and puts its path in this environment variable.
MemoryFile share_file(const char* variable);

}  // namespace cliffless::launch
