#include "launch/memory_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace cliffless::launch {

MemoryFile share_file(const char* variable) {
  const int first = memfd_create(variable, MFD_CLOEXEC);
  // Clear of the standard streams, any of which may be closed.
  const int descriptor = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (descriptor < 0 || close(first) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  MemoryFile file{descriptor, fmt::format("/proc/{}/fd/{}", getpid(), descriptor)};
  setenv(variable, file.path.c_str(), 1);
  return file;
}

}  // namespace cliffless::launch
