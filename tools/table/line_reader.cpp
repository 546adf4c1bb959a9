#include "table/line_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace cliffless::table {
namespace {

[[noreturn]] void fail_to_read(const std::string& name) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot read " + name);
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : "'" + path + "'"),
      file_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  // A closed standard input must be found before a GPU's driver takes its number.
  if (file_ < 0 || fcntl(file_, F_GETFD) < 0) fail_to_read(name_);
}

LineReader::~LineReader() {
  if (file_ != STDIN_FILENO) close(file_);
}

std::optional<std::string_view> LineReader::next() {
  is_ready(std::chrono::milliseconds(-1));  // to poll(), that is no limit
  if (unread_.empty()) return std::nullopt;
  if (line_length_ > longest_line)
    throw BadLine("it is longer than " + std::to_string(longest_line) + " bytes");
  const std::string_view line = unread_.substr(0, std::exchange(line_length_, 0));
  follows_cr_ = unread_.substr(line.size()).starts_with('\r');
  unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
  if (line.find('\0') != std::string_view::npos)
    throw BadLine("it has a zero byte, as UTF-16 has: save the file as text or CSV, in UTF-8");
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return line.substr(line.starts_with(mark) ? mark.size() : 0);
}

bool LineReader::is_ready(std::chrono::milliseconds patience) {
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  while (true) {
    if (!unread_.empty() && std::exchange(follows_cr_, false) && unread_[0] == '\n')
      unread_.remove_prefix(1);
    line_length_ = std::ranges::find_if(unread_.substr(line_length_), is_break) - unread_.begin();
    if (line_length_ < unread_.size() || line_length_ > longest_line || has_ended_) return true;

    pollfd request{.fd = file_, .events = POLLIN, .revents = 0};
    if (poll(&request, 1, static_cast<int>(patience.count())) == 0) return false;
    std::array<char, 65536> block;
    const ssize_t count = read(file_, block.data(), block.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) fail_to_read(name_);
    has_ended_ = count == 0;
    buffer_.erase(0, buffer_.size() - unread_.size());
    unread_ = buffer_.append(block.data(), std::max<ssize_t>(count, 0));
  }
}

}  // namespace cliffless::table
