#include "report/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <system_error>

namespace cliffless::report {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot write '" + path.string() + "'");
}

/// Returns 0 or the error's number.
int put(std::FILE* file, std::string_view content) {
  if (file == nullptr) return errno;
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                       std::fflush(file) == 0;
  const int error = written ? 0 : errno;
  if (file != stdout && std::fclose(file) != 0 && written) return errno;
  return error;
}

bool is_open_as(const fs::path& path, int descriptor) {
  struct stat named{};
  struct stat open{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &open) == 0 &&
         named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  if (is_standard_output()) return;
  std::error_code ignored;
  if (path.empty()) cannot_write(path, ENOENT);
  if (fs::is_directory(path, ignored)) cannot_write(path, EISDIR);
  if (fs::exists(path, ignored) && access(path.c_str(), W_OK) != 0) cannot_write(path, errno);
  if (is_stream()) return;
  path_ = fs::weakly_canonical(
      fs::absolute(path));  // so that a link's target is replaced, not the link
  if (const int error = put(std::fopen(draft().c_str(), "wx"), ""); error != 0)
    cannot_write(path, error);
  fs::remove(draft());
}

void OutputFile::write(std::string_view content) const {
  if (is_stream()) {
    std::FILE* file = is_standard_output() ? stdout : std::fopen(path_.c_str(), "a");
    if (const int error = put(file, content); error != 0) cannot_write(path_, error);
    return;
  }
  int error = put(std::fopen(draft().c_str(), "wx"), content);
  if (error == 0 && std::rename(draft().c_str(), path_.c_str()) != 0) error = errno;
  if (error == 0) return;
  std::remove(draft().c_str());
  cannot_write(path_, error);
}

/// A pipe or a device cannot be replaced, and the log that /dev/stdout leads to must not be.
bool OutputFile::is_stream() const {
  std::error_code ignored;
  return is_standard_output() || fs::is_other(path_, ignored) || is_open_as(path_, STDOUT_FILENO) ||
         is_open_as(path_, STDERR_FILENO);
}

fs::path OutputFile::draft() const {
  return path_.parent_path() / (".cliffless-" + std::to_string(getpid()) + ".tmp");
}

void refuse_to_overwrite(const fs::path& input, std::string_view flag, const fs::path& output) {
  if (std::error_code ignored; fs::equivalent(input, output, ignored))
    throw std::invalid_argument(std::string(flag) + " would overwrite '" + input.string() + "'");
}

}  // namespace cliffless::report
