#include "binary/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace cliffless::binary {

MappedFile::MappedFile(const std::string& path) {
  const std::string failure = "cannot read '" + path + "'";
  // Without O_NONBLOCK, a named pipe would hang here instead of being refused.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), failure);
  struct stat status{};
  int error = fstat(descriptor, &status) == 0 ? 0 : errno;
  if (S_ISDIR(status.st_mode)) error = EISDIR;
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    size_ = status.st_size;
    address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (address_ == MAP_FAILED) error = errno;
  }
  close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category(), failure);
  if (!S_ISREG(status.st_mode)) throw std::runtime_error(failure + ": it is not a regular file");
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(address_, size_);
}

void MappedFile::release_pages() const {
  if (size_ > 0) madvise(address_, size_, MADV_DONTNEED);
}

}  // namespace cliffless::binary
