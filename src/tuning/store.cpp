#include "tuning/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <memory>
#include <sstream>
#include <system_error>

#include "support/fail.hpp"
#include "tuning/evidence.hpp"

namespace cliffless::plan {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_bytes = 64 << 20;

std::optional<std::string> read_file(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) return std::nullopt;
  if (!fs::is_regular_file(path, error)) refuse("it is no file");
  if (fs::file_size(path, error) > most_bytes) refuse("it has over {} MiB", most_bytes >> 20);
  const std::ifstream file(path, std::ios::binary);
  if (!file) refuse("it cannot be read");
  return (std::ostringstream() << file.rdbuf()).str();
}

void must(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded)
    refuse("could not {} {}: {}", action, path.string(), std::generic_category().message(errno));
}

/// Of the file's directory, since the file itself is replaced.
class Lock {
 public:
  explicit Lock(const fs::path& directory) {
    std::error_code ignored;
    fs::create_directories(directory, ignored);
    descriptor_ = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    must(descriptor_ >= 0, "open", directory);
    // Some network file systems have no locks. A write is whole there too, but may undo another's.
    while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { close(descriptor_); }

 private:
  int descriptor_;
};

void replace_file(const fs::path& path, const std::string& text) {
  const fs::path draft = fmt::format("{}.{}.draft", path.string(), getpid());
  std::FILE* file = std::fopen(draft.c_str(), "we");
  must(file != nullptr, "write", path);
  const bool is_written = std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
                          std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  const bool is_done =
      std::fclose(file) == 0 && is_written && std::rename(draft.c_str(), path.c_str()) == 0;
  if (is_done) return;
  const int cause = errno;
  std::remove(draft.c_str());
  errno = cause;
  must(false, "write", path);
}

Profile to_build_on(const fs::path& path, std::string_view kind) try {
  const auto text = read_file(path);
  if (text && !text->empty() && !looks_like_profile(*text)) refuse("it is no profile");
  Profile found;
  try {
    if (text) found = parse_profile(*text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nothing in it can be used
  }
  if (!found.card.empty() && found.card != kind) refuse("it is for {}", found.card);
  return found.release == this_release()
             ? found
             : Profile{this_release(), std::string(kind), {}, {}, {}, {}};
} catch (const Error& error) {
  refuse("{} is left as it is, because {}", path.string(), error.what());
}

/// A link keeps leading to the profile.
fs::path target_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : target;
}

}  // namespace

std::optional<Profile> load_profile(const fs::path& path, std::string_view kind) {
  const auto text = read_file(path);
  if (!text) return std::nullopt;
  Profile profile = parse_profile(*text);
  if (profile.card != kind) refuse("it is for {}, and this is {}", profile.card, kind);
  if (profile.release != this_release())
    refuse("it is of release {}, and this is {}", profile.release, this_release());
  return profile;
}

void update_profile(const fs::path& path, std::string_view kind,
                    const std::function<void(Profile&)>& change) {
  const fs::path target = target_of(path);
  const Lock lock(target.parent_path());
  Profile profile = to_build_on(target, kind);
  change(profile);
  replace_file(target, to_text(profile));
}

void check_updatable(const fs::path& path, std::string_view kind) {
  const fs::path target = target_of(path);
  const Lock lock(target.parent_path());
  to_build_on(target, kind);
  must(access(target.parent_path().c_str(), W_OK) == 0, "write in", target.parent_path());
}

}  // namespace cliffless::plan
